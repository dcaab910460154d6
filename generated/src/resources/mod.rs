//! The resources, one to a file. @generated

pub mod order;
pub mod refund_policy;
pub mod shipping_policy;
pub mod support_guide;
