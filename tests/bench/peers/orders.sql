create table orders (
    id integer primary key,
    customer text not null,
    status text not null,
    total real not null,
    items integer not null,
    created text not null,
    address text not null
);

create table notes (
    id integer primary key,
    order_id integer not null,
    note text not null
);
