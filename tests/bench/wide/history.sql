-- Years of trade, behind the shop's sample data. The temporary table `n` counts from 0, and its
-- last number sets the size. A larger shop is an older one: every day has 25 orders.

insert into customers (id, name, email, phone, city, tier, card_number, joined)
select 100 + i, 'Customer ' || i || ' Smith', 'c' || i || '@example.com', printf('07800 %06d', i),
       'York', 'standard', '4111111111111111', '2020-01-01'
from n where i < (select count(*) * 2 / 5 from n);

insert into products (sku, name, category, price, stock, reorder_level)
select 'ITEM-' || i, 'Item ' || i || ' of the range', 'range ' || (i % 10), 20, 50, 5
from n where i < (select count(*) / 25 from n);

-- Five orders for each customer who has any, from the 200 products that every size has.
insert into orders (id, customer_id, status, created, delivered, total, address)
select 10000 + i, 100 + i / 5, 'delivered', date('2026-07-31', -(i / 25) || ' days'),
       date('2026-08-03', -(i / 25) || ' days'), 40, i || ' High Street, York'
from n;

insert into order_items (order_id, sku, quantity, unit_price)
select 10000 + i, 'ITEM-' || ((i + 100 * part) % 200), 1, 20
from n, (select 0 as part union all select 1);

insert into shipments (order_id, carrier, tracking, status, eta)
select id, 'DPD', 'DPD' || id, 'delivered', delivered from orders where id >= 10000;

insert into shipment_events (order_id, at, description)
select id, created || ' 17:00', 'Collected' from orders where id >= 10000
union all
select id, delivered || ' 11:00', 'Delivered' from orders where id >= 10000;

insert into tickets (number, customer_id, order_id, subject, description, priority, status, created)
select 1000 + i, 100 + i, 10000 + 5 * i, 'A question about order ' || (10000 + 5 * i),
       'When will it come? I need it by the weekend.', 'normal', 'resolved', '2026-07-31'
from n where i < (select count(*) / 5 from n);

insert into ticket_notes (ticket, note) select number, 'Answered' from tickets where number >= 1000;

-- A hundred orders that can still be cancelled, and a hundred that can be refunded or exchanged.
insert into orders (id, customer_id, status, created, delivered, total, address)
select 500000 + i, 1, 'paid', '2026-11-05', null, 145, 'Leeds' from n where i < 100
union all
select 600000 + i, 1, 'delivered', '2026-10-17', '2026-10-20', 145, 'Leeds' from n where i < 100;

insert into order_items (order_id, sku, size, quantity, unit_price)
select id, 'BOOT-FELL', '6', 1, 145 from orders where id >= 500000;
