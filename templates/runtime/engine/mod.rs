//! The guard pipeline, which every call passes.

mod exchange;

pub use exchange::{Outcome, Request, Resumed};
