//! What a statement does, by its words. One that writes unforeseen meets a read-only connection.

use crate::ir::Engine;
use crate::sql::token::{self, Kind, Token};

/// A stored function, or a table's trigger.
pub struct Routine {
    /// Of the function, or of the trigger's table.
    name: String,
    is_trigger: bool,
    writes: bool,
    body: String,
}

impl Routine {
    /// From a row of its name, `trigger`, `writer` or `reader`, and its body.
    pub fn new(row: Vec<String>) -> Option<Self> {
        let [name, sort, body] = row.try_into().ok()?;
        Some(Self { name, is_trigger: sort == "trigger", writes: sort == "writer", body })
    }

    fn is_reached_by(&self, tokens: &[Token]) -> bool {
        let is_named = |token: &Token| token.name().eq_ignore_ascii_case(&self.name);
        match self.is_trigger {
            true => tokens.iter().any(is_named) && writes(tokens),
            false => tokens.windows(2).any(|pair| is_named(&pair[0]) && pair[1].is("(")),
        }
    }
}

/// Whether the routines that these tokens reach, at any depth, may write and may delete.
pub fn of_routines(engine: Engine, routines: &[Routine], tokens: &[Token]) -> (bool, bool) {
    let mut unreached: Vec<_> = routines.iter().collect();
    let mut bodies = vec![tokens.to_vec()];
    let (mut any_writes, mut any_destroys) = (false, false);
    while let Some(tokens) = bodies.pop() {
        for routine in unreached.extract_if(.., |routine| routine.is_reached_by(&tokens)) {
            let body = token::code_of(engine, &routine.body);
            any_writes |= routine.writes;
            any_destroys |= destroys(&body);
            bodies.push(body);
        }
    }
    (any_writes, any_destroys)
}

/// Also if it only locks rows, which needs a transaction.
pub fn writes(tokens: &[Token]) -> bool {
    const WORDS: &[&str] =
        &["alter", "call", "create", "insert", "into", "merge", "refresh", "replace", "update"];
    const FUNCTIONS: &[&str] = &["nextval", "pg_notify", "setval"];
    let pairs = [("for", "share"), ("key", "share"), ("share", "mode"), ("next", "value")];
    destroys(tokens)
        || has_keyword(tokens, WORDS)
        || tokens.windows(2).any(|two| {
            two[0].is_any(FUNCTIONS) && two[1].is("(")
                || pairs.iter().any(|(first, second)| two[0].is(first) && two[1].is(second))
        })
}

pub fn destroys(tokens: &[Token]) -> bool {
    has_keyword(tokens, &["delete", "drop", "truncate"])
}

/// Not as a column's name, nor as a function such as `replace(...)`.
fn has_keyword(tokens: &[Token], words: &[&str]) -> bool {
    tokens.iter().enumerate().any(|(at, token)| {
        let is_name = at > 0 && tokens[at - 1].is(".");
        let is_function = token.is_any(&["insert", "replace", "truncate"])
            && tokens.get(at + 1).is_some_and(|next| next.is("("));
        token.kind == Kind::Word && token.is_any(words) && !is_name && !is_function
    })
}
