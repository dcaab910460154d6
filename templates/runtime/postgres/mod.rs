//! PostgreSQL data sources.

mod decode;
mod encode;
mod types;

use std::time::Duration;

use jiff::civil::{DateTime, datetime};
use sqlx::error::DatabaseError;
use sqlx::postgres::{
    PgArguments, PgConnectOptions, PgConnection, PgDatabaseError, PgQueryResult, PgSeverity,
};
use sqlx::{Arguments, ConnectOptions, Connection, Either, Executor, SqlStr, Statement, TypeInfo};

use self::encode::Bound;
use crate::runtime::data::Data;
pub use crate::runtime::data::migration::Migration;
use crate::runtime::remote_sql::script::{first, script};
use crate::runtime::remote_sql::{
    self, Driver, Fault, Migrating, Take, Trouble, ledger, stream, url,
};

/// Its statements have `$1`-style markers.
pub type Database = remote_sql::Database<Postgres>;

/// What PostgreSQL counts its dates from.
const EPOCH: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);

/// The advisory lock by which writers take turns: "cameleer" in ASCII.
const TURN: i64 = 0x6361_6d65_6c65_6572;

/// Tells a connection from any other, also on another server or after a restart.
const IDENTITY: &str = "pid || ' ' || extract(epoch from backend_start)";

pub struct Postgres {
    connection: PgConnection,
    identity: String,
}

impl Driver for Postgres {
    type Database = sqlx::Postgres;
    type Options = PgConnectOptions;

    const URL: url::Syntax = url::POSTGRES;
    const MIGRATING: Migrating = Migrating {
        find_ledger: ledger::FIND_IN_POSTGRES,
        lock: "select pg_advisory_lock(hashtext('cameleer_migrations'))",
        begin: "begin read write",
        record: "insert into cameleer_migrations (position, name, sha256, format) \
                 values ($1, $2, $3, $4)",
        reset: "reset all",
        after_failure: "none of it was applied",
    };

    const ROLLBACK: &str = "rollback; select pg_advisory_unlock_all()";
    const COMMIT: &str = "commit; select pg_advisory_unlock_all()";
    const NEEDS_SAVEPOINTS: bool = true;

    async fn connect(options: &PgConnectOptions) -> sqlx::Result<Self> {
        let options = options.clone().disable_statement_logging().statement_cache_capacity(1000);
        let mut connection = options.connect().await?;
        let setup = format!(
            "set default_transaction_read_only = on; set standard_conforming_strings = on; \
             set default_transaction_isolation = 'read committed'; \
             select {IDENTITY} from pg_stat_get_activity(pg_backend_pid())"
        );
        let identity = first(&script(&mut connection, &setup).await?).replace('\'', "");
        Ok(Self { connection, identity })
    }

    /// The turn is taken first, or the transaction would see the data as it was before the wait.
    fn begin(alone: bool, patience: Duration) -> String {
        let (shared, millis) = (if alone { "" } else { "_shared" }, patience.as_millis());
        format!(
            "begin; select pg_advisory_lock{shared}({TURN}); commit; \
             begin isolation level serializable read write; \
             set local idle_in_transaction_session_timeout = {}",
            millis.min(i32::MAX as u128)
        )
    }

    fn ending(&self) -> String {
        let identity = &self.identity;
        format!(
            "select pg_terminate_backend(pid) from pg_stat_activity where {IDENTITY} = '{identity}'"
        )
    }

    fn executor(&mut self) -> impl Executor<'_, Database = Self::Database> {
        &mut self.connection
    }

    async fn run(
        &mut self,
        sql: &'static str,
        parameters: &[&dyn Data],
        _: bool,
        take: Take<'_>,
    ) -> Result<u64, Fault> {
        // From the connection's cache, after the first time.
        let statement = self.connection.prepare(SqlStr::from_static(sql)).await?;
        let types = statement.parameters().and_then(Either::left).unwrap_or_default();
        let mut arguments = PgArguments::default();
        for (number, (ty, parameter)) in (1..).zip(types.iter().zip(parameters)) {
            let value = &*parameter.as_value();
            arguments.add(Bound { ty, value }).map_err(|_| {
                let (found, expected) = (value.kind(), ty.name().to_lowercase());
                Fault::Misfit(format!("${number} is {found} that no `{expected}` holds exactly"))
            })?;
        }
        let query = sqlx::query_with(sql, arguments);
        stream(&mut self.connection, query, PgQueryResult::rows_affected, take).await
    }

    fn trouble(error: &dyn DatabaseError) -> Trouble {
        let Some(error) = error.try_downcast_ref::<PgDatabaseError>() else { return Trouble::Lost };
        match (error.severity(), error.code()) {
            (PgSeverity::Fatal | PgSeverity::Panic, _) => Trouble::Lost,
            (_, "40001" | "40P01") => Trouble::Conflict,
            // A table has changed under a cached statement, which the driver now forgets.
            (_, "0A000") if error.routine() == Some("RevalidateCachedQuery") => Trouble::Conflict,
            (_, "57014") => Trouble::TimedOut,
            _ => Trouble::Refused,
        }
    }

    async fn close(self) -> sqlx::Result<()> {
        self.connection.close().await
    }
}
