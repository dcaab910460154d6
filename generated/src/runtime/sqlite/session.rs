//! One call's transaction, and the thread that each of its statements runs on.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::task::block_in_place;

use super::connection::Patience;
use super::fault::Fault;
use super::rows::Cursor;
use super::source::{Pooled, Source};
use crate::runtime::data::Data;
use crate::runtime::handler::{BoxFuture, Result, Transaction};

/// How long a read may hold a thread that other calls share. Most need a hundredth of it, and far
/// less than moving to another thread would cost.
const INLINE_BUDGET: Duration = Duration::from_millis(1);

pub struct Session {
    source: Arc<Source>,
    /// `None` only while it is dropped.
    pooled: Option<Box<Pooled>>,
    writes: bool,
    deadline: Instant,
}

impl Session {
    pub fn begin(source: Arc<Source>, writes: bool, deadline: Instant) -> Result<Self> {
        // A writer locks before it reads, so that what it checks still holds when it writes.
        let sql = if writes { "begin immediate" } else { "begin" };
        let pooled = match source.pool(writes).take_ready() {
            Some(pooled) => pooled,
            None => block_in_place(|| source.acquire(writes, deadline))
                .map_err(|fault| fault.into_error(source.name, sql))?,
        };
        let session = Self { source, pooled: Some(pooled), writes, deadline };
        session.control(sql).map_err(|fault| fault.into_error(session.source.name, sql))?;
        Ok(session)
    }

    pub fn run<T>(
        &mut self,
        sql: &'static str,
        parameters: &[&dyn Data],
        fetch: fn(Cursor<'_>) -> Result<T, Fault>,
    ) -> Result<T> {
        let Pooled { connection, slow } = self.pooled.as_deref_mut().expect("it is in use");
        let attempt = |run_until, wait_until| {
            // After some errors SQLite rolls back, and would commit each later statement at once.
            if connection.is_autocommit() {
                return Err(Fault::RolledBack);
            }
            Patience { run_until: Some(run_until), wait_until }
                .apply(|| fetch(Cursor::new(connection, sql, parameters, self.source.query_size)?))
        };
        let patiently = || attempt(self.deadline, Some(self.deadline));

        let result = if self.writes {
            // Such a call has a thread of its own.
            patiently()
        } else {
            // One instruction, such as counting a table, can outlast the budget unnoticed. So a
            // statement that was slow last time gets no first attempt.
            let was_slow = slow.iter().position(|known| std::ptr::eq(*known, sql));
            let budget_end = Instant::now() + INLINE_BUDGET;
            let result = match was_slow.is_none().then(|| attempt(budget_end, None)) {
                Some(result) if !result.as_ref().is_err_and(Fault::needs_time) => result,
                _ => block_in_place(patiently),
            };
            match (was_slow, Instant::now() > budget_end) {
                (None, true) => slow.push(sql),
                (Some(index), false) => drop(slow.swap_remove(index)),
                _ => {}
            }
            result
        };
        result.map_err(|fault| fault.into_error(self.source.name, sql))
    }

    fn is_open(&self) -> bool {
        self.pooled.as_ref().is_some_and(|pooled| !pooled.connection.is_autocommit())
    }

    /// Begins or ends the transaction. That is never interrupted, or its outcome would be in doubt.
    fn control(&self, sql: &str) -> Result<(), Fault> {
        let connection = &self.pooled.as_ref().expect("it is in use").connection;
        Patience { run_until: None, wait_until: Some(self.deadline) }
            .apply(|| connection.prepare_cached(sql)?.raw_execute())?;
        Ok(())
    }
}

impl Transaction for Session {
    fn commit(self: Box<Self>) -> BoxFuture<'static, Result<()>> {
        let ended = if self.is_open() { self.control("commit") } else { Err(Fault::RolledBack) };
        let result = ended.map_err(|fault| fault.into_commit_error(self.source.name));
        Box::pin(std::future::ready(result))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Closing a connection rolls it back too.
        let is_clean = !self.is_open() || self.control("rollback").is_ok();
        self.source.pool(self.writes).give_back(self.pooled.take().filter(|_| is_clean));
    }
}
