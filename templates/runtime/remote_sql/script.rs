//! SQL that takes no values, and gives its rows as text.

use sqlx::{AssertSqlSafe, ColumnIndex, Database, Decode, Executor, Row};

/// Runs one or more statements in one round trip. Null reads as empty text.
pub async fn script<'c, D: Database>(
    connection: impl Executor<'c, Database = D>,
    sql: &str,
) -> sqlx::Result<Vec<Vec<String>>>
where
    for<'r> String: Decode<'r, D>,
    usize: ColumnIndex<D::Row>,
{
    let text = |row: &D::Row, column| {
        row.try_get_unchecked::<Option<String>, _>(column).map(Option::unwrap_or_default)
    };
    let rows = connection.fetch_all(AssertSqlSafe(sql)).await?;
    rows.iter().map(|row| (0..row.len()).map(|column| text(row, column)).collect()).collect()
}

/// The first column of the first row.
pub fn first(rows: &[Vec<String>]) -> &str {
    rows.first().and_then(|row| row.first()).map_or("", String::as_str)
}

/// The database's own words, where it has any.
pub fn cause(error: &sqlx::Error) -> String {
    error.as_database_error().map_or_else(|| error.to_string(), |error| error.message().to_owned())
}
