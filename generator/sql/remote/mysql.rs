//! Asks MySQL or MariaDB. They cannot roll back DDL, so migrations run in a scratch database.

use std::collections::BTreeMap;

use sqlx::mysql::{MySqlConnection, MySqlDatabaseError};
use sqlx::{AssertSqlSafe, Column as _, Connection, Executor, SqlSafeStr, Statement, TypeInfo};

use super::Script;
use super::answers::{Column, Holds};
use super::server::{Asked, Failure, unsupported_column};
use super::shared::mysql::{Kind, kind};
use super::shared::script::{cause, first, script};
use super::shared::url::Url;
use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic};
use crate::ir::Engine;
use crate::source::Spanned;
use crate::sql::columns::may_add_nulls;
use crate::sql::token::{self, Token};

const ROUTINES: &str = "select routine_name, \
      if(sql_data_access in ('READS SQL DATA', 'NO SQL'), 'reader', 'writer'), routine_definition \
    from information_schema.routines where routine_schema = database(); \
    select event_object_table, 'trigger', action_statement \
    from information_schema.triggers where trigger_schema = database()";

const COLUMNS: &str = "select concat(table_schema, '.', table_name), column_name, is_nullable \
    from information_schema.columns where table_schema = database() and table_name in (\
      select table_name from information_schema.tables \
      where table_schema = database() and table_type = 'BASE TABLE')";

/// MariaDB's `json` is text with this check.
const JSON_COLUMNS: &str = "select concat(constraint_schema, '.', table_name), constraint_name \
    from information_schema.check_constraints where constraint_schema = database() \
    and check_clause = concat('json_valid(`', constraint_name, '`)')";

pub struct MySql {
    connection: MySqlConnection,
    /// The database that was made for the migrations.
    pub scratch: Option<String>,
    /// By `DATABASE.TABLE` and column.
    stored: BTreeMap<[String; 2], Stored>,
}

struct Stored {
    nullable: bool,
    is_json: bool,
}

impl MySql {
    pub async fn connect(url: &Url) -> sqlx::Result<Self> {
        let mut connection = MySqlConnection::connect(&url.for_driver()).await?;
        script(&mut connection, super::shared::mysql::SQL_MODE).await?;
        Ok(Self { connection, scratch: None, stored: BTreeMap::new() })
    }

    pub async fn script(&mut self, sql: &str) -> sqlx::Result<Vec<Vec<String>>> {
        script(&mut self.connection, sql).await
    }

    /// Gives the routines.
    pub async fn ready(&mut self, migrations: &[Script]) -> Asked<Vec<Vec<String>>> {
        if !migrations.is_empty() {
            self.copy(migrations).await?;
        }
        let is_mariadb = first(&self.script("select version()").await?).contains("MariaDB");
        let json = if is_mariadb { self.script(JSON_COLUMNS).await? } else { Vec::new() };
        for row in self.script(COLUMNS).await? {
            let Ok([table, column, nullable]) = <[String; 3]>::try_from(row) else { continue };
            let key = [table, column];
            let is_json = json.iter().any(|row| *row == key);
            self.stored.insert(key, Stored { nullable: nullable != "NO", is_json });
        }
        Ok(self.script(ROUTINES).await?)
    }

    async fn copy(&mut self, migrations: &[Script]) -> Asked<()> {
        let mut databases = self.script("show databases").await?.concat();
        databases.retain(|name| name != "information_schema");
        migrations.iter().try_for_each(|migration| check_stays_inside(migration, &databases))?;
        let unique =
            self.script("select left(md5(uuid()), 16), @@collation_database").await?.concat();
        let [unique, collation] = &unique[..] else { return Err(sqlx::Error::RowNotFound.into()) };
        let name = format!("cameleer_scratch_{unique}");
        self.script(&format!("create database {name} collate {collation}")).await.map_err(
            |error| {
                format!(
                    "it has migrations to come, and no database can be made to try them in: {}",
                    cause(&error)
                )
            },
        )?;
        self.scratch = Some(name.clone());
        self.script(&format!("use {name}")).await?;
        for migration in migrations {
            for (start, sql) in migration.statements() {
                self.script(sql).await.map_err(|error| {
                    let at = near(&cause(&error)).and_then(|near| sql.find(near)).unwrap_or(0);
                    let message = format!("MySQL refuses this migration: {}", cause(&error));
                    Diagnostic::error(
                        Code::InvalidSql,
                        migration.span_at(Engine::MySql, start + at),
                        message,
                    )
                    .help("a migration is SQL that the server runs, with no `delimiter` lines")
                })?;
            }
        }
        Ok(())
    }

    pub async fn columns(&mut self, cx: &Context, sql: &Spanned) -> Asked<Vec<Column>> {
        let tokens = &token::code_of(Engine::MySql, sql);
        let mut statement = None;
        for text in std::iter::once(sql.value.clone()).chain(returned_rows(sql, tokens)) {
            let prepared = self.connection.prepare(AssertSqlSafe(text).into_sql_str()).await;
            statement = Some(prepared.map_err(|error| self.refusal(cx, sql, error))?);
        }
        let has = |words: &[&str]| tokens.iter().any(|token| token.is_any(words));
        let (adds_nulls, has_parameters) = (may_add_nulls(tokens), has(&["?"]));
        let mut columns = Vec::new();
        for column in statement.iter().flat_map(Statement::columns) {
            let (name, ty) = (column.name(), column.type_info());
            let cast = format!("cast({name} as char)");
            let kind =
                kind(ty).ok_or_else(|| unsupported_column(cx, sql, name, ty.name(), &cast))?;
            let origin = column.origin();
            let origin =
                origin.table_column().map(|it| [it.table.to_string(), it.name.to_string()]);
            let stored = origin.and_then(|origin| self.stored.get(&origin));
            let holds = match stored {
                Some(stored) if stored.is_json => Holds::Json,
                // Its type may follow the values that are bound.
                None if has_parameters => Holds::Any,
                _ => holds(kind),
            };
            let nullable = adds_nulls || stored.is_none_or(|stored| stored.nullable);
            columns.push(Column { name: name.to_owned(), holds, nullable });
        }
        Ok(columns)
    }

    fn refusal(&self, cx: &Context, sql: &Spanned, error: sqlx::Error) -> Failure {
        let refused = error
            .as_database_error()
            .and_then(|error| error.try_downcast_ref::<MySqlDatabaseError>());
        let Some(refused) = refused else { return error.into() };
        let scratch = self.scratch.as_ref().map(|name| format!("{name}."));
        let message = scratch
            .map_or(refused.message().to_owned(), |name| refused.message().replace(&name, ""));
        let quoted = message.split('\'').nth(1);
        let (code, fragment) = match refused.number() {
            1054 => (Code::UnknownColumn, quoted),
            1146 => (Code::UnknownTable, quoted.and_then(|name| name.rsplit('.').next())),
            _ => (Code::InvalidSql, near(&message).and_then(|near| near.split_whitespace().next())),
        };
        let span = fragment.map_or(sql.span, |fragment| cx.sources.narrow(sql.span, fragment));
        Diagnostic::error(code, span, format!("MySQL refuses this statement: {message}"))
            .help("statements are checked by preparing them on the server")
            .into()
    }
}

/// The text at which a syntax error was found.
fn near(message: &str) -> Option<&str> {
    Some(message.split_once(" near '")?.1.rsplit_once("' at line")?.0.trim_end_matches("..."))
}

/// MariaDB describes no columns for `returning`, so they are asked for with this `select`.
fn returned_rows(sql: &str, tokens: &[Token]) -> Option<String> {
    let offset = |token: &Token| token.text.as_ptr().addr() - sql.as_ptr().addr();
    let (_, word) = token::outermost(tokens).find(|(_, token)| token.is("returning"))?;
    let list = sql[offset(word) + word.text.len()..].trim_end().trim_end_matches(';');
    let (_, before) =
        token::outermost(tokens).find(|(_, token)| token.is_any(&["from", "into"]))?;
    let table = token::main_table(tokens)?;
    let table = &sql[offset(before) + before.text.len()..offset(table) + table.text.len()];
    Some(format!("select {list}\nfrom {table}"))
}

/// A migration that names a database would reach out of the scratch one.
fn check_stays_inside(migration: &Script, databases: &[String]) -> Result<(), Diagnostic> {
    for (start, sql) in migration.statements() {
        let tokens = token::code_of(Engine::MySql, sql);
        let names_one = |pair: &&[Token]| {
            pair[0].is("use") && !pair[1].is_any(&["index", "key"])
                || pair[0].is_any(&["create", "drop", "alter", "replace"])
                    && pair[1].is_any(&["database", "schema", "user", "role"])
                || pair[0].is_any(&["grant", "revoke"])
                || pair[0].is("set") && pair[1].is_any(&["global", "persist", "password"])
                || pair[1].is(".")
                    && databases.iter().any(|name| name.eq_ignore_ascii_case(pair[0].name()))
        };
        if let Some(pair) = tokens.windows(2).find(names_one) {
            let at = start + pair[0].text.as_ptr().addr() - sql.as_ptr().addr();
            let message =
                "this would reach beyond the scratch database in which migrations are tried";
            return Err(Diagnostic::error(Code::InvalidSql, migration.span_at(Engine::MySql, at), message)
                .help("leave out databases' names, users and server settings; the URL chooses the database"));
        }
    }
    Ok(())
}

fn holds(kind: Kind) -> Holds {
    match kind {
        Kind::Bool => Holds::Boolean,
        Kind::Signed | Kind::Unsigned => Holds::Integer,
        Kind::BigUnsigned | Kind::Bits | Kind::Float | Kind::Double | Kind::Decimal => {
            Holds::Number
        }
        Kind::Text | Kind::Date | Kind::Time | Kind::DateTime | Kind::Timestamp => Holds::Text,
        Kind::Json => Holds::Json,
        Kind::Bytes | Kind::Null => Holds::Any,
    }
}
