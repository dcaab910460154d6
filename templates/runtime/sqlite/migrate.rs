//! Applies each migration once, in order.

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::Connection;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization, TransactionOperation};
use sha2::{Digest, Sha256};

use super::fault;

pub struct Migration {
    pub name: &'static str,
    pub sql: &'static str,
}

/// The version of the rows in `cameleer_migrations`. Every later one keeps the `format` column.
const FORMAT: i64 = 1;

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
    let newest = "select coalesce(max(format), 0) from cameleer_migrations";
    let format: i64 = connection.query_one(newest, [], |row| row.get(0))?;
    if format > FORMAT {
        return Err(format!(
            "its record of migrations has format {format}, and this server knows only {FORMAT}; \
             use a newer server"
        )
        .into());
    }
    let applied: Vec<(String, String)> = connection
        .prepare("select name, sha256 from cameleer_migrations order by position")?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    for (position, (name, sha256)) in applied.iter().enumerate() {
        let problem = match migrations.get(position) {
            Some(ours) if ours.name == name && checksum(ours) == *sha256 => continue,
            Some(ours) if ours.name == name => format!(
                "migration {name} has changed since it was applied; restore it, and put the change \
                 in a new migration"
            ),
            Some(ours) if migrations.iter().any(|later| later.name == name) => format!(
                "migration {} comes before {name}, which is applied already; rename it to come last",
                ours.name
            ),
            _ => format!(
                "it has had migration {name}, which this server does not know; use a newer server, \
                 or restore that migration"
            ),
        };
        return Err(problem.into());
    }
    Ok(applied.len())
}

fn apply(
    connection: &mut Connection,
    migration: &Migration,
    position: usize,
) -> Result<(), Failure> {
    let orphans_before = count_orphans(connection)?;
    connection.authorizer(Some(keep_transaction_open))?;
    let result = connection.execute_batch(&text(migration));
    connection.authorizer(None::<fn(AuthContext<'_>) -> Authorization>)?;
    result.map_err(fault::cause)?;
    if count_orphans(connection)? > orphans_before {
        return Err("it leaves rows whose foreign key refers to nothing".into());
    }
    connection.execute(CREATE_LEDGER, [])?;
    connection.execute(
        "insert into cameleer_migrations (position, name, sha256, format) values (?1, ?2, ?3, ?4)",
        (position as i64 + 1, migration.name, checksum(migration), FORMAT),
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

/// The same whichever line ends a checkout gave the file.
fn text(migration: &Migration) -> String {
    migration.sql.replace("\r\n", "\n")
}

fn checksum(migration: &Migration) -> String {
    BASE64_STANDARD.encode(Sha256::digest(text(migration).trim_end_matches('\n')))
}
