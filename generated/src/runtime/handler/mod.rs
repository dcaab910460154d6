//! What a handler receives and returns.

mod call;
mod content;
mod error;
mod people;
mod reply;
mod system;

pub use call::{Call, Environment, StartValue};
pub use error::{Error, Exception, Result, causes};
pub use people::{Answer, Caller, Decisions, Progress, ProgressSink, Question, Verdict};
pub use reply::{Block, Body, Reply};
pub use system::{Backend, BoxFuture, System, Transaction};
