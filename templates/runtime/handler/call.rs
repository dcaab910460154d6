//! One running call: who makes it, and its way to the outside.

use std::any::Any;
use std::sync::Arc;
use std::time::Instant;

use super::{Backend, Error, Result, System, Transaction};
use crate::runtime::data::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    pub name: String,
    pub roles: Vec<String>,
}

impl Caller {
    /// The caller on stdio, in `tool call`, and on loopback without authentication.
    pub fn local() -> Self {
        Self { name: "local".to_owned(), roles: Vec::new() }
    }
}

/// A `{{key}}` that is read when the server starts: an index into `Baked::values`.
#[derive(Clone, Copy)]
pub struct StartValue(pub usize);

/// A form for the client's user.
#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub message: String,
    pub schema: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Answer {
    /// `accept`, `decline` or `cancel`.
    pub action: String,
    pub content: Value,
}

pub struct Call {
    pub(crate) name: &'static str,
    pub(crate) caller: Arc<Caller>,
    pub(crate) deadline: Instant,
    pub(crate) writes: Option<&'static dyn System>,
    pub(crate) values: Arc<[String]>,
    pub(crate) backends: Arc<[(&'static dyn System, Arc<dyn Backend>)]>,
    pub(crate) transactions: Vec<(&'static dyn System, Box<dyn Transaction>)>,
    pub(crate) irreversible: bool,
}

impl Call {
    pub fn tool_name(&self) -> &'static str {
        self.name
    }

    pub fn principal(&self) -> &str {
        &self.caller.name
    }

    pub fn value(&self, value: StartValue) -> &str {
        &self.values[value.0]
    }

    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// Whether this call may change the database. All others are opened read-only.
    pub fn may_write(&self, system: &dyn System) -> bool {
        self.writes.is_some_and(|written| std::ptr::addr_eq(written, system))
    }

    /// To be called before sending what no rollback can take back.
    pub fn mark_irreversible(&mut self) {
        self.irreversible = true;
    }

    pub fn backend<B: Backend>(&self, system: &dyn System) -> Result<Arc<B>> {
        let found = self.backends.iter().find(|(known, _)| std::ptr::addr_eq(*known, system));
        found
            .and_then(|(_, backend)| {
                (Arc::clone(backend) as Arc<dyn Any + Send + Sync>).downcast().ok()
            })
            .ok_or_else(|| Error::failed(format!("{} is not open", system.name())))
    }

    /// This call's transaction on `system`, begun on first use.
    pub fn transaction<T: Transaction>(
        &mut self,
        system: &'static dyn System,
        begin: impl FnOnce(&Self) -> Result<T>,
    ) -> Result<&mut T> {
        let known =
            self.transactions.iter().position(|(known, _)| std::ptr::addr_eq(*known, system));
        let index = known.unwrap_or(self.transactions.len());
        if known.is_none() {
            let begun = begin(self)?;
            self.transactions.push((system, Box::new(begun)));
        }
        let transaction: &mut dyn Any = self.transactions[index].1.as_mut();
        transaction.downcast_mut().ok_or_else(|| Error::failed("a system has two drivers"))
    }
}
