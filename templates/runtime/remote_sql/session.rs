//! The transaction of a call that may write.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout_at;

use super::fault::{Fault, Trouble, conflict};
use super::pool::{Lease, PATIENCE};
use super::source::Source;
use super::{Driver, Take};
use crate::runtime::data::Data;
use crate::runtime::handler::{BoxFuture, Error, Result, Transaction};
use crate::runtime::log;

/// Giving up on a commit leaves it in doubt, so it gets this long however late it begins.
const LEAST_FOR_COMMIT: Duration = Duration::from_secs(2);

pub struct Session<D: Driver> {
    source: Arc<Source<D>>,
    deadline: Instant,
    /// A call that sends something cannot run again after a conflict, so it must meet none.
    alone: bool,
    /// `None` until the first statement.
    begun: Option<(Lease<D>, OwnedSemaphorePermit)>,
    has_savepoint: bool,
    /// Why the transaction is gone. A route may have caught that error, and gone on.
    ended_by: Option<Trouble>,
}

impl<D: Driver> Session<D> {
    pub fn new(source: Arc<Source<D>>, deadline: Instant, alone: bool) -> Self {
        Self { source, deadline, alone, begun: None, has_savepoint: false, ended_by: None }
    }

    /// With `may_fail`, the transaction goes on if the database refuses the statement.
    pub async fn run(
        &mut self,
        sql: &'static str,
        parameters: &[&dyn Data],
        take: Take<'_>,
        may_fail: bool,
    ) -> Result<u64> {
        self.check_alive()?;
        let result = async { self.ready(may_fail).await?.run(sql, parameters, take).await }.await;
        let fault = match result {
            Ok(changed) => return Ok(changed),
            Err(fault) => fault,
        };
        let trouble = fault.trouble::<D>();
        if !(trouble == Trouble::Refused && may_fail && self.undo_statement().await) {
            self.ended_by = Some(trouble);
        }
        Err(fault.into_error::<D>(self.source.name, sql))
    }

    async fn ready(&mut self, may_fail: bool) -> Result<&mut Lease<D>, Fault> {
        let (lease, _) = match &mut self.begun {
            Some(begun) => begun,
            unbegun => {
                let patience = self.deadline.saturating_duration_since(Instant::now()) + PATIENCE;
                unbegun.insert(self.source.begin(&D::begin(self.alone, patience)).await?)
            }
        };
        if may_fail && D::NEEDS_SAVEPOINTS {
            let release = if self.has_savepoint { "release step; " } else { "" };
            lease.script(&format!("{release}savepoint step")).await?;
            self.has_savepoint = true;
        }
        Ok(lease)
    }

    async fn undo_statement(&mut self) -> bool {
        let Some((lease, _)) = &mut self.begun else { return false };
        lease.is_ready() && (!D::NEEDS_SAVEPOINTS || lease.script("rollback to step").await.is_ok())
    }

    fn check_alive(&self) -> Result<()> {
        let name = self.source.name;
        match self.ended_by {
            None => Ok(()),
            Some(Trouble::Conflict) => Err(conflict(name)),
            Some(_) => Err(Error::Unavailable(format!(
                "The database {name} ended this call's transaction after an error."
            ))),
        }
    }

    async fn finish(mut self) -> Result<()> {
        self.check_alive()?;
        let name = self.source.name;
        let Some((lease, _)) = &mut self.begun else { return Ok(()) };
        let unknown = |cause: &str| {
            Error::Failed(format!("data source {name}: the commit's outcome is not known: {cause}"))
        };
        let deadline = self.deadline.max(Instant::now() + LEAST_FOR_COMMIT);
        let committed = timeout_at(deadline.into(), lease.script(D::COMMIT)).await;
        let Err(fault) = committed.map_err(|_| unknown("no answer"))? else {
            lease.in_transaction = false;
            return Ok(());
        };
        match &fault {
            _ if fault.trouble::<D>() == Trouble::Conflict => Err(conflict(name)),
            // The class of broken constraints, which may be checked as late as this.
            Fault::Sql(sqlx::Error::Database(error))
                if error.code().is_some_and(|code| code.starts_with("23")) =>
            {
                log::warn(format_args!("data source {name}: commit: {}", fault.cause()));
                Err(Error::Unavailable(format!(
                    "The database {name} refused the change, which breaks a constraint."
                )))
            }
            _ => Err(unknown(&fault.cause())),
        }
    }
}

impl<D: Driver> Transaction for Session<D> {
    fn commit(self: Box<Self>) -> BoxFuture<'static, Result<()>> {
        Box::pin(self.finish())
    }
}
