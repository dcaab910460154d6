//! What a handler receives and returns.

mod call;
mod error;
mod reply;
mod system;

pub use call::{Answer, Call, Caller, Question, StartValue};
pub use error::{Error, Result};
pub use reply::{Block, Body, Reply};
pub use system::{Backend, BoxFuture, System, Transaction};
