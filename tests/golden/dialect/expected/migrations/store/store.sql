create table items (
    id integer primary key,
    name text not null,
    price real not null,
    note text,
    active boolean not null,
    extra json
);
insert into items values
    (1, 'Tent', 120.5, 'say "hi" \ bye', 1, '{"poles":2}'),
    (2, 'Peg', 0.1, null, 0, null),
    (3, 'Why? #1', 20, '', 1, '[1]');

create table notes (id integer primary key, line text not null);

create table "Result" ("type" text, "self" text, "a-b" text, a_b text, "größe" text, "名前" text);
insert into "Result" values ('t', 's', 'dash', 'line', 'L', 'n');
