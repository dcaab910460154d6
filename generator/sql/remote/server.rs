//! The connection over which `prepare` asks.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::runtime::Runtime;

use super::answers::{Answer, Column};
use super::effects::{self, Routine};
use super::mysql::MySql;
use super::postgres::Postgres;
use super::shared::script::{cause, first};
use super::shared::url::{self, Url};
use super::shared::{ledger, migration};
use super::{Described, Script};
use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::ir::Engine;
use crate::shared::keys;
use crate::shared::placeholder::{self, Found, Source};
use crate::source::Spanned;
use crate::sql::token::Token;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Server {
    engine: Engine,
    link: Link,
    routines: Vec<Routine>,
    runtime: Runtime,
}

enum Link {
    Postgres(Postgres),
    MySql(MySql),
}

pub type Asked<T> = std::result::Result<T, Failure>;

/// Why a server did not do as asked.
pub enum Failure {
    /// It has no place in the user's SQL.
    Server(String),
    Placed(Box<Diagnostic>),
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::Server(cause(&error))
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self::Server(cause)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Placed(Box::new(diagnostic))
    }
}

impl Server {
    pub fn connect(
        cx: &Context,
        source: &Described,
        urls: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let url = find_url(cx, source, urls)?;
        let failed = |failure| match failure {
            Failure::Placed(diagnostic) => *diagnostic,
            Failure::Server(cause) => {
                let message = format!("cannot ask {}: {cause}", url.address());
                Diagnostic::error(Code::UnknownSource, source.span, message).help(
                    "`prepare` needs a database that has this source's tables, or can get them",
                )
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|error| failed(error.to_string().into()))?;
        let connect = async {
            Ok::<_, Failure>(match source.engine {
                Engine::MySql => Link::MySql(MySql::connect(&url).await?),
                _ => Link::Postgres(Postgres::connect(&url).await?),
            })
        };
        let link = runtime.block_on(async { tokio::time::timeout(CONNECT_TIMEOUT, connect).await });
        let link = link.unwrap_or_else(|_| Err(format!("no answer in {CONNECT_TIMEOUT:?}").into()));
        let link = link.map_err(failed)?;
        let mut server = Self { engine: source.engine, link, routines: Vec::new(), runtime };
        let migrations = if source.is_ours { source.scripts } else { &[] };
        server.routines = server.runtime.block_on(server.link.ready(migrations)).map_err(failed)?;
        Ok(server)
    }

    /// Prepares the statement, and never runs it.
    pub fn ask(&mut self, cx: &Context, sql: &Spanned, tokens: &[Token]) -> Result<Answer> {
        let columns = self.runtime.block_on(self.link.columns(cx, sql));
        let columns = columns.map_err(|failure| match failure {
            Failure::Placed(diagnostic) => *diagnostic,
            Failure::Server(cause) => {
                let message = format!("cannot ask about this statement: {cause}");
                Diagnostic::error(Code::InvalidSql, sql.span, message).help("try again")
            }
        })?;
        let (calls_writer, calls_destroyer) =
            effects::of_routines(self.engine, &self.routines, tokens);
        Ok(Answer { columns, calls_writer, calls_destroyer })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // PostgreSQL would roll back by itself. A scratch database that is left has a telling name.
        let undo = self.link.undo();
        let _ = self.runtime.block_on(self.link.script(&undo));
    }
}

impl Link {
    /// Brings the tables to where the migrations leave them, for this connection only.
    async fn ready(&mut self, migrations: &[Script]) -> Asked<Vec<Routine>> {
        let pending = &migrations[self.count_applied(migrations).await?..];
        let routines = match self {
            Self::Postgres(link) => link.ready(pending).await?,
            Self::MySql(link) => {
                link.ready(if pending.is_empty() { &[] } else { migrations }).await?
            }
        };
        Ok(routines.into_iter().filter_map(Routine::new).collect())
    }

    async fn count_applied(&mut self, migrations: &[Script]) -> Asked<usize> {
        let find = if matches!(self, Self::MySql(_)) {
            ledger::FIND_IN_MYSQL
        } else {
            ledger::FIND_IN_POSTGRES
        };
        if migrations.is_empty() || self.script(find).await?.is_empty() {
            return Ok(0);
        }
        let newest = self.script(migration::NEWEST_FORMAT).await?;
        migration::check_format(first(&newest).parse().unwrap_or(i64::MAX))?;
        let applied = ledger::applied(self.script(ledger::READ).await?)?;
        let ours: Vec<_> = migrations.iter().map(Script::as_applied).collect();
        migration::check_applied(&applied, &ours)?;
        Ok(applied.len())
    }

    async fn columns(&mut self, cx: &Context, sql: &Spanned) -> Asked<Vec<Column>> {
        match self {
            Self::Postgres(link) => link.columns(cx, sql).await,
            Self::MySql(link) => link.columns(cx, sql).await,
        }
    }

    async fn script(&mut self, sql: &str) -> sqlx::Result<Vec<Vec<String>>> {
        match self {
            Self::Postgres(link) => link.script(sql).await,
            Self::MySql(link) => link.script(sql).await,
        }
    }

    fn undo(&self) -> String {
        match self {
            Self::MySql(MySql { scratch: Some(name), .. }) => format!("drop database {name}"),
            _ => "rollback".to_owned(),
        }
    }
}

/// In the order in which a server finds it: `--prop`, the environment, the properties.
fn find_url(cx: &Context, source: &Described, urls: &BTreeMap<String, String>) -> Result<Url> {
    let key = format!("cameleer.datasource.{}.url", source.name);
    let help = format!("set `{key}`, pass it with `--prop`, or set {}", keys::variable(&key));
    let refused = |code, message| Diagnostic::error(code, source.span, message).help(&help);
    let environment = |name: &str| std::env::var(name).ok().map(Found::Literal);
    let mut find = |from, key: &str| match from {
        Source::Environment => environment(key),
        _ => (urls.get(key).cloned().map(Found::Template))
            .or_else(|| environment(&keys::variable(key)).filter(|_| key.contains('.')))
            .or_else(|| cx.config.get(key).map(|known| Found::Template(known.value.value.clone()))),
    };
    let text = placeholder::resolve(&format!("{{{{{key}}}}}"), &mut find).map_err(|error| {
        let why = error.missing.map_or("a placeholder in it is wrong".to_owned(), |(_, name)| {
            format!("`{name}` is not set")
        });
        refused(
            Code::MissingSetting,
            format!("`prepare` needs the URL of `{}`, but {why}", source.name),
        )
    })?;
    let syntax = if source.engine == Engine::MySql { url::MYSQL } else { url::POSTGRES };
    Url::parse(&text, &syntax)
        .map_err(|rule| refused(Code::InvalidValue, format!("`{key}` {rule}")))
}

pub fn unsupported_column(
    cx: &Context,
    sql: &Spanned,
    name: &str,
    ty: &str,
    cast: &str,
) -> Failure {
    let message = format!(
        "the column `{name}` has the type `{}`, which routes cannot read",
        ty.to_lowercase()
    );
    Diagnostic::error(Code::Unsupported, cx.sources.narrow(sql.span, name), message)
        .help(format!("select it as text, as with `{cast}`"))
        .into()
}
