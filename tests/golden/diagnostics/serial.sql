create table orders (id serial primary key, status text);
