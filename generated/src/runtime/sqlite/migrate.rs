//! Applies each migration once, in order.

use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization, TransactionOperation};

use super::fault;
use crate::runtime::data::migration::{self, FORMAT, Migration};

const CREATE_LEDGER: &str = "create table if not exists cameleer_migrations (
    position integer primary key,
    name text not null,
    sha256 text not null,
    applied text not null default current_timestamp,
    format integer not null
)";

type Failure = Box<dyn std::error::Error>;

/// Closes the connection, which rolls back whatever is unfinished.
pub fn migrate(mut connection: Connection, migrations: &[Migration]) -> Result<(), Failure> {
    // Most starts find nothing to do, and need no write lock to see that.
    if migrations.is_empty() || count_applied(&connection, migrations)? == migrations.len() {
        return Ok(());
    }
    // A table is altered by copying and dropping it, and that drop must not cascade.
    connection.pragma_update(None, "foreign_keys", false)?;
    loop {
        connection.execute_batch("begin immediate")?;
        // Counted under the lock, as another process may be migrating too.
        let position = count_applied(&connection, migrations)?;
        let Some(migration) = migrations.get(position) else { return Ok(()) };
        apply(&mut connection, migration, position).map_err(|cause| {
            format!("migration {} failed, and none of it was applied: {cause}", migration.name)
        })?;
    }
}

/// Fails unless what the database has had is the start of `migrations`.
fn count_applied(connection: &Connection, migrations: &[Migration]) -> Result<usize, Failure> {
    // `table_exists` would answer from a cache, which misses what another process has just done.
    let ledger = "select 1 from sqlite_schema where name = 'cameleer_migrations'";
    if !connection.prepare(ledger)?.exists([])? {
        return Ok(0);
    }
    migration::check_format(connection.query_one(migration::NEWEST_FORMAT, [], |row| row.get(0))?)?;
    let applied: Vec<(String, String)> = connection
        .prepare("select name, sha256 from cameleer_migrations order by position")?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    migration::check_applied(&applied, migrations)?;
    Ok(applied.len())
}

fn apply(
    connection: &mut Connection,
    migration: &Migration,
    position: usize,
) -> Result<(), Failure> {
    let orphans_before = count_orphans(connection)?;
    connection.authorizer(Some(keep_transaction_open))?;
    let result = connection.execute_batch(&migration.text());
    connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    result.map_err(fault::cause)?;
    if count_orphans(connection)? > orphans_before {
        return Err("it leaves rows whose foreign key refers to nothing".into());
    }
    connection.execute(CREATE_LEDGER, [])?;
    connection.execute(
        "insert into cameleer_migrations (position, name, sha256, format) values (?1, ?2, ?3, ?4)",
        (position as i64 + 1, migration.name, migration.checksum(), FORMAT),
    )?;
    Ok(connection.execute_batch("commit")?)
}

/// A script's own `begin` and `commit`, as in a dump, must not split it from its record.
fn keep_transaction_open(context: AuthContext<'_>) -> Authorization {
    match context.action {
        AuthAction::Transaction { operation: TransactionOperation::Rollback } => {
            Authorization::Deny
        }
        AuthAction::Transaction { .. } => Authorization::Ignore,
        _ => Authorization::Allow,
    }
}

fn count_orphans(connection: &Connection) -> rusqlite::Result<i64> {
    connection.query_one("select count(*) from pragma_foreign_key_check", [], |row| row.get(0))
}
