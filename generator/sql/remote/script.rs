//! A file of DDL for a database server.

use std::ops::Range;
use std::rc::Rc;

use super::shared::migration;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::ir::{Engine, Migration};
use crate::source::{File, Span};
use crate::sql::token::{self, Kind, Token};

pub struct Script {
    pub migration: Migration,
    file: Rc<File>,
    /// PostgreSQL's statements. MySQL's, whose compound statements only it can split, are one.
    statements: Vec<Range<usize>>,
}

impl Script {
    /// On PostgreSQL a migration and its record are one transaction, so its own `begin` and `commit`
    /// are left out.
    pub fn read(engine: Engine, file: Rc<File>) -> Result<Self> {
        let (mut sql, mut statements, mut copied) = (String::new(), Vec::new(), 0);
        if engine == Engine::MySql {
            let is_empty = token::code_of(engine, &file.text).is_empty();
            statements.extend((!is_empty).then_some(0..file.text.len()));
        } else {
            for (range, words) in split(&file.text) {
                let next_is = |word| words.iter().skip(1).take(2).any(|token| token.is(word));
                if words[0].is_any(&["abort", "rollback"]) && !next_is("to")
                    || words[0].is("prepare") && next_is("transaction")
                {
                    let message = "a migration cannot end its transaction this way";
                    return Err(Diagnostic::error(Code::InvalidSql, file.span(range), message)
                        .help("remove this; each migration is one transaction"));
                } else if words[0].is_any(&["begin", "commit", "end", "start"]) {
                    sql += &file.text[copied..range.start];
                    copied = range.end;
                } else {
                    statements.push(range);
                }
            }
        }
        sql += &file.text[copied..];
        Ok(Self { migration: Migration { name: file.name(), sql }, file, statements })
    }

    pub(super) fn as_applied(&self) -> migration::Migration<'_> {
        migration::Migration { name: &self.migration.name, sql: &self.migration.sql }
    }

    /// Each statement, and where it starts.
    pub(super) fn statements(&self) -> impl Iterator<Item = (usize, &str)> {
        self.statements.iter().map(|range| (range.start, &self.file.text[range.clone()]))
    }

    /// The token that starts here.
    pub(super) fn span_at(&self, engine: Engine, at: usize) -> Span {
        let token = token::tokens_of(engine, &self.file.text[at..]).next();
        self.file.span(at..at + token.map_or(0, |token| token.text.len()))
    }
}

/// PostgreSQL's statements, each with its `;` and its tokens.
fn split(text: &str) -> Vec<(Range<usize>, Vec<Token<'_>>)> {
    let (mut all, mut words) = (Vec::new(), Vec::<Token>::new());
    let (mut start, mut end, mut parentheses, mut blocks) = (0, 0, 0, 0);
    for token in token::tokens_of(Engine::Postgres, text) {
        if words.is_empty() {
            start = end;
        }
        end += token.text.len();
        parentheses += i32::from(token.is("(")) - i32::from(token.is(")"));
        // A function's body, `begin atomic ... end`, has statements of its own.
        let opens = token.is("atomic") && words.last().is_some_and(|last| last.is("begin"));
        if opens || blocks > 0 {
            blocks += i32::from(opens || token.is("case")) - i32::from(token.is("end"));
        }
        if token.is(";") && parentheses <= 0 && blocks == 0 {
            all.extend((!words.is_empty()).then(|| (start..end, std::mem::take(&mut words))));
        } else if token.kind != Kind::Space {
            words.push(token);
        }
    }
    all.extend((!words.is_empty()).then_some((start..end, words)));
    all
}
