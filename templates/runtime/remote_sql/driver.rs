//! What differs between database servers.

use std::future::poll_fn;
use std::str::FromStr;
use std::time::Duration;

use sqlx::error::DatabaseError;
use sqlx::{Database, Either, Execute, Executor, SqlStr};

use super::fault::{Fault, Trouble};
use super::script::{Texts, script};
use super::url::Syntax;
use crate::runtime::data::Data;
use crate::runtime::data::rows::{Stored, Unreadable};

/// Is given each row as it arrives.
pub type Take<'a> = &'a mut (dyn FnMut(&dyn Stored) -> Result<(), Unreadable> + Send);

/// One connection. Outside a transaction that `begin` began, it can only read.
pub trait Driver: Sized + Send + 'static {
    type Database: Database<Row: Texts>;
    type Options: FromStr<Err = sqlx::Error> + Send + Sync;

    const URL: Syntax;
    const MIGRATING: Migrating;

    /// Ends the transaction, whatever state it is in, and gives up its turn.
    const ROLLBACK: &str;
    /// Commits, and then gives up the turn.
    const COMMIT: &str;
    /// Whether a statement that fails spoils its transaction, back to the last savepoint.
    const NEEDS_SAVEPOINTS: bool;

    fn connect(options: &Self::Options) -> impl Future<Output = sqlx::Result<Self>> + Send;

    /// Begins a serializable transaction, which the database ends if it hears nothing for
    /// `patience`. With `alone`, it first waits for its turn.
    fn begin(alone: bool, patience: Duration) -> String;

    /// The script by which another connection ends this one, and whatever it is running.
    fn ending(&self) -> String;

    fn executor(&mut self) -> impl Executor<'_, Database = Self::Database>;

    fn script(&mut self, sql: &str) -> impl Future<Output = sqlx::Result<Vec<Vec<String>>>> + Send {
        script(self.executor(), sql)
    }

    fn prepare(&mut self, sql: &'static str) -> impl Future<Output = sqlx::Result<()>> + Send {
        let prepared = self.executor().prepare(SqlStr::from_static(sql));
        async { prepared.await.map(drop) }
    }

    /// Gives the number of rows that it changed.
    fn run(
        &mut self,
        sql: &'static str,
        parameters: &[&dyn Data],
        is_writer: bool,
        take: Take<'_>,
    ) -> impl Future<Output = Result<u64, Fault>> + Send;

    fn trouble(error: &dyn DatabaseError) -> Trouble;

    fn close(self) -> impl Future<Output = sqlx::Result<()>> + Send;
}

/// The SQL around migrations.
pub struct Migrating {
    /// Gives a row if the table `cameleer_migrations` exists.
    pub find_ledger: &'static str,
    /// Waits for a lock that lasts as long as the connection.
    pub lock: &'static str,
    pub begin: &'static str,
    /// Takes a position, a name, a checksum and a format.
    pub record: &'static str,
    /// Undoes the settings that a migration made.
    pub reset: &'static str,
    /// Completes "migration NAME failed, and".
    pub after_failure: &'static str,
}

/// Passes on each row as it arrives, and gives the number of rows that were changed.
pub async fn stream<'c, D: Database<Row: Stored>>(
    connection: impl Executor<'c, Database = D>,
    query: impl Execute<'static, D> + 'static,
    rows_affected: fn(&D::QueryResult) -> u64,
    take: Take<'_>,
) -> Result<u64, Fault> {
    let (mut results, mut changed) = (connection.fetch_many(query), 0);
    while let Some(result) = poll_fn(|context| results.as_mut().poll_next(context)).await {
        match result? {
            Either::Left(done) => changed += rows_affected(&done),
            Either::Right(row) => take(&row).map_err(Fault::Rows)?,
        }
    }
    Ok(changed)
}
