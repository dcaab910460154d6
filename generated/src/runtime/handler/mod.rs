//! What a handler receives and returns.

mod call;
mod error;
mod people;
mod reply;
mod system;

pub use call::{Call, Environment, StartValue};
pub use error::{Error, Result};
pub use people::{Answer, Caller, Decisions, Question, Verdict};
pub use reply::{Block, Body, Reply};
pub use system::{Backend, BoxFuture, System, Transaction};
