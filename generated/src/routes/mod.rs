//! The routes that others call, one to a file. @generated

pub mod describe_order;
pub mod load_customer;
pub mod load_order;
pub mod load_unshipped_order;
pub mod manager_queue;
pub mod record_refund;
pub mod refuse;
pub mod require_product;
pub mod round_amount;
pub mod search_pattern;
