-- Acme Outdoor's tables, for SQLite. Dates are ISO text and money is in pounds.
-- What differs between engines stays in this file: numbering, date types and date arithmetic.

create table customers (
    id          integer primary key,
    name        text not null,
    email       text not null unique,
    phone       text,
    city        text not null,
    tier        text not null check (tier in ('standard', 'silver', 'gold')),
    card_number text,
    joined      text not null
);

create table products (
    sku           text not null primary key,
    name          text not null,
    category      text not null,
    price         numeric not null,
    stock         integer not null,
    reorder_level integer not null,
    incoming      integer not null default 0,
    incoming_on   text
);

create table product_sizes (
    sku      text not null references products,
    position integer not null,
    size     text not null,
    primary key (sku, size)
);

create table orders (
    id               integer primary key,
    customer_id      integer not null references customers,
    status           text not null
        check (status in ('pending', 'paid', 'shipped', 'delivered', 'cancelled', 'returned')),
    created          text not null,
    delivered        text,
    refundable_until text generated always as (date(delivered, '+30 days')) stored,
    total            numeric not null,
    refunded         numeric not null default 0 check (refunded between 0 and total),
    refundable       numeric not null generated always as (
        case when status in ('pending', 'cancelled') then 0 else round(total - refunded, 2) end
    ) stored,
    address          text not null,
    cancel_reason    text
);
create index orders_by_customer on orders (customer_id, created);
create index orders_by_status on orders (status, created);
create index orders_by_date on orders (created);

create table order_items (
    order_id   integer not null references orders,
    sku        text not null references products,
    size       text,
    quantity   integer not null,
    unit_price numeric not null,
    primary key (order_id, sku)
);

create table shipments (
    order_id integer primary key references orders,
    carrier  text not null,
    tracking text not null,
    status   text not null,
    eta      text
);

create table shipment_events (
    order_id    integer not null references shipments,
    at          text not null,
    description text not null,
    primary key (order_id, at)
);

create table tickets (
    number      integer primary key,
    id          text not null generated always as ('T-' || number) stored unique,
    customer_id integer not null references customers,
    order_id    integer references orders,
    subject     text not null,
    description text,
    priority    text not null check (priority in ('urgent', 'high', 'normal', 'low')),
    status      text not null default 'open' check (status in ('open', 'pending', 'resolved')),
    created     text not null
);
create index tickets_by_status on tickets (status);

create table ticket_notes (
    id     integer primary key,
    ticket integer not null references tickets,
    note   text not null,
    unique (ticket, note)
);

create table refunds (
    id          integer primary key,
    order_id    integer not null references orders,
    amount      numeric not null check (amount > 0),
    reason      text not null,
    approved_by text,
    created     text not null
);

create table store_credits (
    id          integer primary key,
    customer_id integer not null references customers,
    amount      numeric not null check (amount > 0),
    reason      text not null,
    approved_by text,
    created     text not null
);

-- Requests as they were made, before any rule has been checked.
create table manager_queue (
    handle      text not null primary key,
    tool        text not null,
    customer_id integer not null,
    amount      numeric not null,
    reason      text not null,
    created     text not null
);

create table exchanges (
    id       integer primary key,
    order_id integer not null,
    sku      text not null,
    size     text not null,
    created  text not null,
    unique (order_id, sku),
    foreign key (order_id, sku) references order_items
);

create table restock_requests (
    id       integer primary key,
    sku      text not null references products,
    quantity integer not null check (quantity > 0),
    note     text,
    created  text not null
);

create table outbox (
    id          integer primary key,
    customer_id integer not null references customers,
    recipient   text not null,
    subject     text not null,
    body        text not null,
    created     text not null
);
