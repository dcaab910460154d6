//! The guard pipeline, which every call passes.

mod exchange;
pub mod validator;

pub use exchange::{Outcome, Request, Resumed};
