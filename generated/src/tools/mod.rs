//! The tools, one to a file. @generated

pub mod cancel_order;
pub mod check_inventory;
pub mod create_support_ticket;
pub mod exchange_item;
pub mod get_customer;
pub mod get_order;
pub mod issue_refund;
pub mod issue_store_credit;
pub mod list_orders;
pub mod list_tickets;
pub mod request_restock;
pub mod sales_report;
pub mod search_customers;
pub mod search_products;
pub mod send_customer_email;
pub mod track_shipment;
pub mod update_shipping_address;
pub mod update_ticket;
