//! Runs migrations, and finds what SQLite takes without complaint but does not mean.

use std::collections::BTreeMap;
use std::rc::Rc;

use rusqlite::Connection;

use super::budget::{self, Budget};
use super::columns::of_declared;
use super::schema::{Table, TableColumn};
use super::token::{self, Kind, Token};
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::ir::Type;
use crate::source::{File, Span};

pub fn apply(connection: &Connection, budget: &Budget, file: &File) -> Result<()> {
    let refused = |start: usize, error: rusqlite::Error| {
        let offset = if let rusqlite::Error::SqlInputError { offset, .. } = error {
            usize::try_from(offset).unwrap_or(0)
        } else {
            0
        };
        let at = file.text.floor_char_boundary(start + offset);
        let span = file.span(
            at..at + token::tokens(&file.text[at..]).next().map_or(0, |token| token.text.len()),
        );
        budget::refusal(&error, span).unwrap_or_else(|| {
            Diagnostic::error(
                Code::InvalidSql,
                span,
                format!("SQLite refuses this statement: {}", message(&error)),
            )
            .help("migrations are checked by running them on an empty SQLite database")
        })
    };

    statements(&file.text).into_iter().try_for_each(|(start, sql)| {
        budget.renew();
        connection.execute_batch(sql).map_err(|error| refused(start, error))
    })
}

pub fn message(error: &rusqlite::Error) -> String {
    match error {
        rusqlite::Error::SqlInputError { msg, .. } => msg.clone(),
        other => other.to_string(),
    }
}

/// Each statement with its offset, so that a failure has a place. A trigger ends at `; end;`.
fn statements(text: &str) -> Vec<(usize, &str)> {
    let mut found = Vec::new();
    let mut current: Vec<Token> = Vec::new();
    let (mut start, mut at) = (0, 0);
    for token in token::tokens(text) {
        start = if current.is_empty() { at } else { start };
        at += token.text.len();
        let is_trigger = current.first().is_some_and(|first| first.is("create"))
            && current.iter().take(3).any(|token| token.is("trigger"));
        if token.is(";")
            && (!is_trigger
                || matches!(current.as_slice(), [.., semicolon, end] if semicolon.is(";") && end.is("end")))
        {
            found.push((start, &text[start..at]));
            current.clear();
        } else if token.kind != Kind::Space {
            current.push(token);
        }
    }
    found.extend((!current.is_empty()).then(|| (start, &text[start..])));
    found
}

pub fn misreadings(tables: &BTreeMap<String, Table>, files: &[Rc<File>]) -> Vec<Diagnostic> {
    let columns = tables
        .iter()
        .filter(|(_, table)| table.view.is_none())
        .flat_map(|(name, table)| table.columns.iter().map(move |column| (name, column)));
    columns
        .filter_map(|(table, column)| {
            let (cause, help) = misreading(column)?;
            Some(
                Diagnostic::error(
                    Code::MisreadDdl,
                    declaration(files, table, &column.name),
                    format!("SQLite misreads `{table}.{}`: {cause}", column.name),
                )
                .help(help),
            )
        })
        .collect()
}

fn misreading(column: &TableColumn) -> Option<(String, &'static str)> {
    let declared = column.declared.to_lowercase();
    let words: Vec<_> = declared.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    let numbering =
        ["serial", "bigserial", "smallserial", "auto_increment", "autoincrement", "identity"];
    let is_type = |word: &&str| of_declared(word) != Type::Dynamic;
    if let Some(word) = words.iter().find(|word| numbering.contains(word)) {
        Some((format!("`{word}` numbers nothing"), "write `integer primary key`"))
    } else if words[0] == "string" {
        Some(("`string` is a numeric type, which stores '007' as 7".to_owned(), "write `text`"))
    } else if words.len() > 2
        && is_type(&words[0])
        && words[2..].iter().any(is_type)
        && words[1] != "big"
    {
        Some((format!("its type is `{declared}`"), "a comma is missing before the next column"))
    } else {
        let default = column.default.as_ref().filter(|default| {
            ["now", "sysdate", "localtimestamp"].contains(&default.to_lowercase().as_str())
        })?;
        Some((format!("its default is the text '{default}'"), "write `current_timestamp`"))
    }
}

/// The first mention of the column after a mention of its table.
fn declaration(files: &[Rc<File>], table: &str, column: &str) -> Option<Span> {
    files.iter().find_map(|file| {
        let mut end = 0;
        let mut tokens = token::tokens(&file.text).inspect(|token| end += token.text.len());
        tokens.find(|token| token.name().eq_ignore_ascii_case(table))?;
        let found = tokens.find(|token| token.name() == column)?;
        Some(file.span(end - found.text.len()..end))
    })
}

/// `id int primary key` is not numbered either, and an insert that leaves it out stores NULL.
pub fn check_key_is_given(
    tables: &BTreeMap<String, Table>,
    tokens: &[Token],
    span: Span,
) -> Result<()> {
    let Some([_, name, open, rest @ ..]) =
        tokens.iter().position(|token| token.is("into")).map(|at| &tokens[at..])
    else {
        return Ok(());
    };
    let columns =
        tables.get(&name.name().to_lowercase()).into_iter().flat_map(|table| &table.columns);
    let is_given = |column: &TableColumn| {
        rest.iter()
            .take_while(|token| !token.is(")"))
            .any(|token| token.name().eq_ignore_ascii_case(&column.name))
    };
    let mut keys = columns
        .filter(|column| column.is_whole_key && !column.is_row_id() && column.default.is_none());
    match keys.find(|key| open.is("(") && !is_given(key)) {
        Some(key) => Err(Diagnostic::error(
            Code::MisreadDdl,
            span,
            format!("this insert leaves out the key `{}`, which SQLite will not number", key.name),
        )
        .help("give it a value, or declare it exactly as `integer primary key`")),
        None => Ok(()),
    }
}
