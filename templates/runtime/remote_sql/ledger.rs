//! A database server's record of the migrations that it has had.

/// These give a row if there is such a record.
pub const FIND_IN_POSTGRES: &str = "select 1 where to_regclass('cameleer_migrations') is not null";
pub const FIND_IN_MYSQL: &str = r"show tables like 'cameleer\_migrations'";

/// `applied` is null while a migration runs. That outlasts a failure where DDL is not rolled back.
pub const READ: &str = "select name, sha256, applied from cameleer_migrations order by position";

/// The names and checksums in the rows of `READ`.
pub fn applied(rows: Vec<Vec<String>>) -> Result<Vec<(String, String)>, String> {
    let entry = |row: Vec<String>| match <[String; 3]>::try_from(row) {
        Ok([name, sha256, applied]) if !applied.is_empty() => Ok((name, sha256)),
        Ok([name, ..]) => Err(format!(
            "migration {name} was begun and never finished; undo what it did and delete its row \
             from cameleer_migrations, or finish it by hand and set that row's `applied`"
        )),
        Err(_) => Err("its record of migrations cannot be read".to_owned()),
    };
    rows.into_iter().map(entry).collect()
}
