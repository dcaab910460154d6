//! The transaction of a call that may write.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout_at;

use super::fault::{Fault, Trouble, conflict};
use super::pool::{Lease, PATIENCE};
use super::source::Source;
use super::{Driver, Take};
use crate::runtime::data::Data;
use crate::runtime::handler::{BoxFuture, Error, Result, Transaction};
use crate::runtime::log;

pub struct Session<D: Driver> {
    source: Arc<Source<D>>,
    deadline: Instant,
    /// A call that sends something cannot run again after a conflict, so it must meet none.
    alone: bool,
    /// `None` until the first statement.
    begun: Option<(Lease<D>, OwnedSemaphorePermit)>,
    /// A route may catch an error and go on.
    last: Option<Trouble>,
}

impl<D: Driver> Session<D> {
    pub fn new(source: Arc<Source<D>>, deadline: Instant, alone: bool) -> Self {
        Self { source, deadline, alone, begun: None, last: None }
    }

    pub async fn run(
        &mut self,
        sql: &'static str,
        parameters: &[&dyn Data],
        take: Take<'_>,
    ) -> Result<u64> {
        self.check_alive()?;
        let result = async { self.ready().await?.run(sql, parameters, take).await }.await;
        self.last = result.as_ref().err().map(Fault::trouble::<D>);
        result.map_err(|fault| fault.into_error::<D>(self.source.name, sql))
    }

    async fn ready(&mut self) -> Result<&mut Lease<D>, Fault> {
        match &mut self.begun {
            Some((lease, _)) => {
                if let Some(savepoints) = D::SAVEPOINTS {
                    lease.script(savepoints[usize::from(self.last.is_some())]).await?;
                }
                Ok(lease)
            }
            unbegun => {
                let patience = self.deadline.saturating_duration_since(Instant::now()) + PATIENCE;
                Ok(&mut unbegun.insert(self.source.begin(&D::begin(self.alone, patience)).await?).0)
            }
        }
    }

    /// After some errors the transaction is gone, and nothing more may run as if it were there.
    fn check_alive(&self) -> Result<()> {
        let name = self.source.name;
        let is_ready = self.begun.as_ref().is_none_or(|(lease, _)| lease.is_ready());
        match self.last {
            Some(Trouble::Conflict) => Err(conflict(name)),
            None | Some(Trouble::Refused) if is_ready => Ok(()),
            _ => Err(Error::Unavailable(format!(
                "The database {name} ended this call's transaction after an error."
            ))),
        }
    }

    async fn finish(mut self) -> Result<()> {
        self.check_alive()?;
        let name = self.source.name;
        let Some((lease, _)) = &mut self.begun else { return Ok(()) };
        let undo = D::SAVEPOINTS.filter(|_| self.last.is_some());
        let sql = undo.map_or(D::COMMIT.to_owned(), |[_, undo]| format!("{undo}; {}", D::COMMIT));
        let unknown = |cause: &str| {
            Error::Failed(format!("data source {name}: the commit's outcome is not known: {cause}"))
        };
        // Giving up on a commit leaves it in doubt, so it is given longer than the call.
        let committed = timeout_at((self.deadline + PATIENCE).into(), lease.script(&sql)).await;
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
