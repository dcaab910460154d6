//! The types of a statement's columns. Where SQLite could give another type, or null, the type says so.

use std::collections::BTreeSet;

use super::schema::Schema;
use super::token::{self, Token};
use crate::ir::{Column, Type};

const AGGREGATES: &[&str] = &[
    "avg",
    "count",
    "group_concat",
    "json_group_array",
    "json_group_object",
    "jsonb_group_array",
    "jsonb_group_object",
    "max",
    "median",
    "min",
    "percentile",
    "percentile_cont",
    "percentile_disc",
    "string_agg",
    "sum",
    "total",
];
const JSON_FUNCTIONS: &[&str] = &[
    "json",
    "json_array",
    "json_group_array",
    "json_group_object",
    "json_object",
    "json_patch",
    "json_quote",
    "json_set",
];

pub fn typed(schema: &Schema, statement: &rusqlite::Statement, tokens: &[Token]) -> Vec<Column> {
    let all = with_views(schema, tokens);
    let has = |words: &[&str]| all.iter().any(|token| token.is_any(words));
    // SQLite reports the types of only one arm of a compound.
    let is_compound = has(&["union", "intersect", "except"]);
    let may_add_nulls = has(&["left", "right", "full"])
        || all.iter().filter(|token| token.is("select")).count() > 1
        || has(AGGREGATES) && !has(&["group"]);
    let items = select_list(tokens).filter(|items| items.len() == statement.column_count());

    let declared: Vec<_> = statement.columns().collect();
    let origins: Vec<_> = statement.columns_with_metadata().collect();
    let column = |index: usize| {
        let origin = &origins[index];
        let table = origin.table_name().and_then(|name| schema.table(name));
        let source = table.and_then(|table| {
            table.columns.iter().find(|column| Some(column.name.as_str()) == origin.origin_name())
        });
        let never_null =
            !may_add_nulls && source.is_some_and(|column| column.not_null || column.is_row_id());
        let ty = match declared[index].decl_type() {
            _ if is_compound => Type::Dynamic,
            Some(name) if never_null => of_declared(name),
            Some(name) => of_declared(name).optional(),
            None => items.as_ref().map_or(Type::Dynamic, |items| of_expression(items[index])),
        };
        Column { name: origin.name().to_owned(), ty }
    };
    (0..statement.column_count()).map(column).collect()
}

/// Dates and unknown names stay dynamic: SQLite stores them as text or as numbers, as they come.
pub(super) fn of_declared(declared: &str) -> Type {
    let declared = declared.to_lowercase();
    match declared
        .split(|c: char| !c.is_alphanumeric())
        .find(|word| *word != "unsigned")
        .unwrap_or_default()
    {
        "int" | "integer" | "tinyint" | "smallint" | "mediumint" | "bigint" | "big" | "int2"
        | "int4" | "int8" => Type::Int,
        "text" | "char" | "character" | "varchar" | "nchar" | "nvarchar" | "clob" => Type::Text,
        "real" | "double" | "float" | "numeric" | "decimal" => Type::Number,
        "boolean" | "bool" => Type::Bool,
        "json" | "jsonb" => Type::Json,
        _ => Type::Dynamic,
    }
}

/// Known only for a lone `count(...)` or JSON function, also as all that a subquery selects.
fn of_expression(item: &[Token]) -> Type {
    let outer: Vec<_> = token::outermost(item).collect();
    let is_alias = |rest: &[(usize, &Token)]| match rest {
        [] => true,
        [(_, word), _] => word.is("as"),
        _ => false,
    };
    match outer.as_slice() {
        [(_, open), (end, _), rest @ ..] if open.is("(") && is_alias(rest) => {
            match select_list(&item[1..*end]).as_deref() {
                Some([only]) => of_expression(only).optional(),
                _ => Type::Dynamic,
            }
        }
        [(_, name), (_, open), _, rest @ ..]
            if open.is("(") && is_alias(rest) && name.is("count") =>
        {
            Type::Int
        }
        [(_, name), (_, open), _, rest @ ..]
            if open.is("(") && is_alias(rest) && name.is_any(JSON_FUNCTIONS) =>
        {
            Type::Json.optional()
        }
        _ => Type::Dynamic,
    }
}

/// The items between `select` and `from`, unless one is `*` or the rows come from `returning`.
fn select_list<'a, 'b>(tokens: &'b [Token<'a>]) -> Option<Vec<&'b [Token<'a>]>> {
    if tokens.iter().any(|token| token.is("returning")) {
        return None;
    }
    let mut outer = token::outermost(tokens).skip_while(|(_, token)| !token.is("select"));
    let mut start = outer.next()?.0 + 1;
    let mut items = Vec::new();
    let mut end = tokens.len();
    for (at, token) in outer {
        if token.is_any(&["from", "where"]) {
            end = at;
            break;
        } else if token.is(",") {
            items.push(&tokens[start..at]);
            start = at + 1;
        }
    }
    items.push(&tokens[start..end]);
    items.iter().all(|item| !item.last().is_some_and(|token| token.is("*"))).then_some(items)
}

/// The statement's tokens, and those of every view that it reaches.
fn with_views<'a>(schema: &'a Schema, tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut all = tokens.to_vec();
    let mut seen = BTreeSet::new();
    let mut at = 0;
    while let Some(token) = all.get(at) {
        if let Some(view) = schema.table(token.name()).and_then(|table| table.view.as_ref())
            && seen.insert(view)
        {
            all.extend(token::code(view));
        }
        at += 1;
    }
    all
}
