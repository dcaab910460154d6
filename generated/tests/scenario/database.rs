//! A scenario's own view of a database.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

use super::PATIENCE;

pub fn create(path: &Path, schema: &[&str]) -> rusqlite::Result<()> {
    schema.iter().try_for_each(|script| open(path)?.execute_batch(script))
}

/// Runs one statement, and gives its rows as objects.
pub fn query(path: &Path, sql: &str) -> rusqlite::Result<Value> {
    let connection = open(path)?;
    let mut statement = connection.prepare(sql)?;
    let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
    let rows = statement.query_map([], |row| {
        let cell = |(index, name): (usize, &String)| Ok((name.clone(), json(row.get_ref(index)?)));
        names.iter().enumerate().map(cell).collect::<rusqlite::Result<Map<_, _>>>()
    })?;
    rows.collect()
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false)?;
    Ok(connection)
}

fn json(cell: ValueRef<'_>) -> Value {
    match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(integer) => integer.into(),
        ValueRef::Real(real) => real.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => BASE64_STANDARD.encode(bytes).into(),
    }
}
