//! Finding and masking sensitive text.

mod kind;

pub use kind::{Kind, NAMED};
