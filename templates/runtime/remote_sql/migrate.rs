//! Applies each migration once, in order, however many servers start together.

use super::fault::Fault;
use super::script::{cause, first};
use super::{Driver, ledger};
use crate::runtime::data::Data;
use crate::runtime::data::migration::{self, FORMAT, Migration};

const CREATE_LEDGER: &str = "create table if not exists cameleer_migrations (
    position integer primary key,
    name text not null,
    sha256 text not null,
    applied timestamp null,
    format integer not null
)";

const FINISH: &str =
    "update cameleer_migrations set applied = current_timestamp where applied is null; commit";

/// Closing its connection rolls back whatever is unfinished, and frees the lock.
pub async fn migrate<D: Driver>(
    mut connection: D,
    migrations: &[Migration<'_>],
) -> Result<(), String> {
    let result = apply_pending(&mut connection, migrations).await;
    let _ = connection.close().await;
    result
}

async fn apply_pending<D: Driver>(
    connection: &mut D,
    migrations: &[Migration<'_>],
) -> Result<(), String> {
    // Most starts find nothing to do, and need neither the lock nor the right to write.
    if count_applied(connection, migrations).await == Ok(migrations.len()) {
        return Ok(());
    }
    ask(connection, D::MIGRATING.lock).await?;
    let applied = count_applied(connection, migrations).await?;
    for (position, migration) in (1..).zip(migrations).skip(applied) {
        apply(connection, migration, position).await.map_err(|fault| {
            let (name, left) = (migration.name, D::MIGRATING.after_failure);
            format!("migration {name} failed, and {left}: {}", fault.cause())
        })?;
    }
    Ok(())
}

async fn count_applied<D: Driver>(
    connection: &mut D,
    migrations: &[Migration<'_>],
) -> Result<usize, String> {
    if migrations.is_empty() || ask(connection, D::MIGRATING.find_ledger).await?.is_empty() {
        return Ok(0);
    }
    let newest = ask(connection, migration::NEWEST_FORMAT).await?;
    migration::check_format(first(&newest).parse().unwrap_or(i64::MAX))?;
    let applied = ledger::applied(ask(connection, ledger::READ).await?)?;
    migration::check_applied(&applied, migrations)?;
    Ok(applied.len())
}

async fn apply<D: Driver>(
    connection: &mut D,
    migration: &Migration<'_>,
    position: i64,
) -> Result<(), Fault> {
    connection.script(&format!("{}; {CREATE_LEDGER}", D::MIGRATING.begin)).await?;
    let entry: [&dyn Data; 4] = [&position, &migration.name, &migration.checksum(), &FORMAT];
    connection.run(D::MIGRATING.record, &entry, true, &mut |_| Ok(())).await?;
    // MySQL refuses a script that is empty.
    connection.script(&format!("select 1;\n{}", migration.text())).await?;
    connection.script(&format!("{}; {FINISH}", D::MIGRATING.reset)).await?;
    Ok(())
}

async fn ask<D: Driver>(connection: &mut D, sql: &str) -> Result<Vec<Vec<String>>, String> {
    connection.script(sql).await.map_err(|error| cause(&error))
}
