//! Runtime files whose rules the generator must apply too.

#[path = "../templates/runtime/redact/kind.rs"]
pub mod redact;
