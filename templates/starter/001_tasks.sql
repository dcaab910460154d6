-- Once the server has applied a migration, it must stay as it is. Put later changes in 002_NAME.sql.
-- While you only experiment, edit this and delete the database file that the server then names.
create table tasks (
    id     integer primary key autoincrement,
    title  text not null,
    due    text,
    status text not null default 'open' check (status in ('open', 'done'))
);

insert into tasks (title) values ('Write my own tools');
