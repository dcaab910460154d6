//! The ways in which a handler can end early.

use super::{Question, Reply};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Error {
    /// The cause is logged. The client gets only an id for it.
    Failed(String),
    /// A fault that the client may read, such as a locked database or a limit. It holds no data.
    Unavailable(String),
    TimedOut,
    /// A `stop` in a route that another called: this is the call's result.
    Stop(Box<Reply>),
    /// The user must answer first. Then the route runs again from its start.
    Ask(Box<Question>),
}

impl Error {
    pub fn failed(cause: impl Into<String>) -> Self {
        Self::Failed(cause.into())
    }

    pub fn stop(reply: Reply) -> Self {
        Self::Stop(Box::new(reply))
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |e| e.source());
        Self::Failed(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}
