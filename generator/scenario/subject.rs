//! The server that scenarios are about, and the names that they may use.

use std::cell::OnceCell;

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::ir::{Approval, Database, Program};
use crate::source::{Span, Spanned};
use crate::yaml::Node;

const DISCOVERY_TOOLS: [&str; 4] =
    ["search_tools", "describe_tool", "call_read_tool", "call_write_tool"];

pub struct Subject<'a> {
    pub cx: &'a Context,
    pub program: &'a Program,
    /// With errors in the specs the program lacks parts, and a name that is missing means nothing.
    is_whole: bool,
    /// For each database, a copy in memory to prepare statements on.
    copies: Vec<OnceCell<Option<Connection>>>,
}

impl<'a> Subject<'a> {
    pub fn new(cx: &'a Context, program: &'a Program) -> Self {
        let copies = program.databases.iter().map(|_| OnceCell::new()).collect();
        Self { cx, program, is_whole: !cx.has_errors(), copies }
    }

    pub fn tool(&self, name: Spanned) -> Result<String> {
        let program = self.program;
        let own = program.tools.iter().map(|tool| tool.listing.name.as_str());
        let status = self.approved_tools().next().map(|_| "approval_status");
        let discovery = DISCOVERY_TOOLS.into_iter().filter(|_| program.discovery);
        let known = own.chain(program.resource_tool.as_deref()).chain(status).chain(discovery);
        self.among(name, Code::UnknownTool, "tool", known)
    }

    pub fn approved_tool(&self, name: Spanned) -> Result<String> {
        self.among(
            name,
            Code::UnknownTool,
            "tool that needs approval called",
            self.approved_tools(),
        )
    }

    pub fn prompt(&self, name: Spanned) -> Result<String> {
        let known = self.program.prompts.iter().map(|prompt| prompt.listing.name.as_str());
        self.among(name, Code::InvalidValue, "prompt", known)
    }

    pub fn resource(&self, uri: Spanned) -> Result<String> {
        let known = self.program.resources.iter().map(|resource| resource.uri.as_str());
        let mut template_starts = known.clone().filter_map(|known| known.split_once('{'));
        if template_starts.any(|(start, _)| uri.starts_with(start)) {
            return Ok(uri.value);
        }
        self.among(uri, Code::InvalidValue, "resource", known)
    }

    /// The names of a tool's arguments, unless it is built in.
    pub fn tool_arguments(&self, name: &str) -> Option<Vec<&str>> {
        let tool = self.program.tools.iter().find(|tool| tool.listing.name == name)?;
        let properties = tool.input_schema.get("properties").and_then(|all| all.as_object());
        let declared = properties.into_iter().flatten().map(|(name, _)| name.as_str());
        let is_remembered =
            tool.guards.remember_for.is_some() || self.approved_tools().any(|known| known == name);
        Some(declared.chain(is_remembered.then_some("repeatOf")).collect())
    }

    pub fn prompt_arguments(&self, name: &str) -> Option<Vec<&str>> {
        let prompt = self.program.prompts.iter().find(|prompt| prompt.listing.name == name)?;
        Some(prompt.arguments.iter().map(|argument| argument.name.as_str()).collect())
    }

    /// The API that `node` names, or else the only one.
    pub fn api(&self, node: &Node) -> Result<String> {
        let known = self.program.apis.iter().map(|api| api.name.as_str());
        self.chosen(node, "api", "API", known.collect())
    }

    /// The data source that `node` names, or else the only one.
    pub fn database(&self, node: &Node) -> Result<String> {
        let known = self.program.databases.iter().map(|database| database.name.as_str());
        self.chosen(node, "dataSource", "data source", known.collect())
    }

    /// The names of a statement's columns, if its database can be asked.
    pub fn columns(&self, database: &str, sql: &Spanned) -> Result<Option<Vec<String>>> {
        let mut copies = self.program.databases.iter().zip(&self.copies);
        let found = copies.find(|(known, _)| known.name == database);
        let Some(copy) =
            found.and_then(|(known, copy)| copy.get_or_init(|| copy_of(known)).as_ref())
        else {
            return Ok(None);
        };
        match copy.prepare(sql) {
            Ok(statement) => Ok(Some(statement.column_names().map(str::to_owned).collect())),
            Err(rusqlite::Error::SqlInputError { msg, .. }) => Err(invalid_sql(sql.span, &msg)),
            Err(error) => Err(invalid_sql(sql.span, &error.to_string())),
        }
    }

    fn approved_tools(&self) -> impl Iterator<Item = &str> + Clone {
        let tools = self.program.tools.iter();
        let approved = tools.filter(|tool| !matches!(tool.guards.approval, Approval::Never));
        approved.map(|tool| tool.listing.name.as_str())
    }

    fn chosen(&self, node: &Node, key: &str, what: &str, known: Vec<&str>) -> Result<String> {
        match (node.get(key), &known[..]) {
            (None, [only]) => Ok((*only).to_owned()),
            (None, _) if !self.is_whole => Ok(String::new()),
            (None, []) => Err(Diagnostic::error(
                Code::UnknownSource,
                node.span,
                format!("this server has no {what}"),
            )
            .help("remove this")),
            _ => {
                let name = node.required(key, &format!("with more than one {what}, this"))?;
                self.among(name.text(key)?, Code::UnknownSource, what, known.into_iter())
            }
        }
    }

    fn among<'k>(
        &self,
        name: Spanned,
        code: Code,
        what: &str,
        known: impl Iterator<Item = &'k str> + Clone,
    ) -> Result<String> {
        if !self.is_whole || known.clone().any(|known| known == name.value) {
            return Ok(name.value);
        }
        let message = format!("this server has no {what} `{}`", name.value);
        Err(Diagnostic::error(code, name.span, message).suggest(&name, known))
    }
}

fn copy_of(database: &Database) -> Option<Connection> {
    let copy = Connection::open_in_memory().ok()?;
    copy.set_db_config(DbConfig::SQLITE_DBCONFIG_DQS_DML, false).ok()?;
    copy.pragma_update(None, "foreign_keys", false).ok()?;
    let mut scripts = database.schema.iter().chain(&database.migrations);
    scripts.try_for_each(|script| copy.execute_batch(&script.sql)).ok()?;
    Some(copy)
}

fn invalid_sql(span: Span, cause: &str) -> Diagnostic {
    Diagnostic::error(Code::InvalidSql, span, format!("this statement cannot run: {cause}"))
        .help("an `sql` step is one statement on the tables that the spec's DDL creates")
}
