use super::*;

const FIRST: (&str, &str) = (
    "1.sql",
    "create table parents (id integer primary key);\n\
     create table children (parent integer references parents on delete cascade);\n\
     insert into parents values (1);\ninsert into children values (1);\n",
);
const SECOND: (&str, &str) = ("2.sql", "insert into parents values (null)");

/// Starts a server that was generated with these migrations.
fn start(folder: &TempDir, migrations: &[(&'static str, &'static str)]) -> Result<(), String> {
    let migrations = migrations.iter().map(|&(name, sql)| Migration { name, sql });
    let migrations = Vec::leak(migrations.collect());
    let database = Box::leak(Box::new(Database { name: "notes", migrations, statements: &[] }));
    open(database, folder, &[]).map(drop)
}

fn rows(folder: &TempDir, table: &str) -> i64 {
    let sql = format!("select count(*) from {table}");
    Connection::open(file(folder)).unwrap().query_one(&sql, [], |row| row.get(0)).unwrap()
}

#[test]
fn a_newer_server_applies_only_what_is_new() {
    let folder = TempDir::new().unwrap();
    start(&folder, &[FIRST]).unwrap();
    let on_windows = (FIRST.0, &*FIRST.1.replace('\n', "\r\n").leak());
    start(&folder, &[on_windows, SECOND]).unwrap();
    start(&folder, &[FIRST, SECOND]).unwrap();
    assert_eq!(rows(&folder, "parents"), 2);
}

#[test]
fn a_history_that_differs_is_refused() {
    let folder = TempDir::new().unwrap();
    start(&folder, &[FIRST, SECOND]).unwrap();
    for (migrations, complaint) in [
        (&[FIRST, ("2.sql", "select 1")][..], "migration 2.sql has changed"),
        (&[FIRST], "2.sql, which this server does not know"),
        (&[FIRST, ("two.sql", SECOND.1)], "2.sql, which this server does not know"),
        (&[FIRST, ("1b.sql", SECOND.1), SECOND], "1b.sql comes before 2.sql"),
    ] {
        let error = start(&folder, migrations).unwrap_err();
        assert!(error.contains(complaint), "{error}");
    }
    assert_eq!(rows(&folder, "parents"), 2);
}

#[test]
fn a_migration_is_applied_whole_or_not_at_all() {
    let folder = TempDir::new().unwrap();
    for (sql, cause) in [
        ("insert into parents values (2); select nothing_here, 'private'", "no such column"),
        ("begin; insert into parents values (2); commit; insert into parents values (2)", "UNIQUE"),
        (
            "insert into parents values (2); rollback; insert into parents values (3)",
            "not authorized",
        ),
        ("insert into parents values (2); insert into children values (9)", "foreign key"),
    ] {
        let error = start(&folder, &[FIRST, ("2.sql", sql)]).unwrap_err();
        assert!(error.contains("migration 2.sql failed") && error.contains(cause), "{error}");
        assert!(!error.contains("private"), "{error}");
        assert_eq!((rows(&folder, "parents"), rows(&folder, "cameleer_migrations")), (1, 1));
    }
    start(&folder, &[FIRST, ("2.sql", "begin; insert into parents values (2); commit;")]).unwrap();
    assert_eq!(rows(&folder, "parents"), 2);
}

#[test]
fn rebuilding_a_table_keeps_the_rows_that_refer_to_it() {
    let rebuild = "create table wider (id integer primary key, name text);
                   insert into wider (id) select id from parents;
                   drop table parents;
                   alter table wider rename to parents;";
    let folder = TempDir::new().unwrap();
    start(&folder, &[FIRST, ("2.sql", rebuild)]).unwrap();
    assert_eq!(rows(&folder, "children"), 1);
}
