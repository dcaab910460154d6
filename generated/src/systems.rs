//! The databases and APIs that this server reaches. @generated

use crate::runtime::sqlite;
use crate::routes;
use crate::tools;

pub static ACME: sqlite::Database = sqlite::Database {
    name: "acme",
    migrations: &[
        sqlite::Migration {
            name: "001_schema.sql",
            sql: include_str!("../migrations/acme/001_schema.sql"),
        },
        sqlite::Migration {
            name: "002_sample_data.sql",
            sql: include_str!("../migrations/acme/002_sample_data.sql"),
        },
    ],
    statements: &[
        routes::load_customer::CUSTOMER,
        routes::load_order::ORDER,
        routes::describe_order::ITEMS,
        routes::record_refund::INSERT_REFUND,
        routes::record_refund::UPDATE_ORDER,
        routes::round_amount::POUNDS,
        routes::require_product::PRODUCT,
        routes::manager_queue::INSERT_MANAGER_QUEUE,
        tools::search_customers::CUSTOMERS,
        tools::get_customer::HISTORY,
        tools::send_customer_email::INSERT_OUTBOX,
        tools::list_orders::ORDERS,
        tools::track_shipment::SHIPMENT,
        tools::track_shipment::EVENTS,
        tools::update_shipping_address::UPDATE_ORDER,
        tools::cancel_order::UPDATE_ORDER,
        tools::exchange_item::ITEM,
        tools::exchange_item::SIZE,
        tools::exchange_item::INSERT_EXCHANGE,
        tools::issue_store_credit::INSERT_STORE_CREDIT,
        tools::sales_report::TOTALS,
        tools::sales_report::BREAKDOWN,
        tools::search_products::PRODUCTS,
        tools::check_inventory::LEVELS,
        tools::check_inventory::LEVELS_2,
        tools::request_restock::INSERT_RESTOCK_REQUEST,
        tools::list_tickets::TICKETS,
        tools::create_support_ticket::INSERT_TICKET,
        tools::update_ticket::UPDATE_TICKET,
        tools::update_ticket::INSERT_TICKET_NOTE,
    ],
};
