//! Turns a route's SQL into a statement in which every value is bound.

use super::token::{Kind, Token, tokens};
use crate::config::placeholders;
use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::source::{Span, Spanned};

pub struct Template {
    /// With `?1`, `?2`, ... for the parameters.
    pub sql: Spanned,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub struct Parameter {
    pub value: ParameterValue,
    /// After `:#in:`. It is bound as a JSON array.
    pub is_list: bool,
    pub span: Span,
}

#[derive(Clone, PartialEq)]
pub enum ParameterValue {
    /// `:#name`.
    Named(String),
    /// `:#${...}`.
    Simple(String),
    /// A string that holds `{{placeholders}}`.
    Setting(String),
}

/// Splits `QUERY?options` at the first `?` that is code and begins an option.
pub fn split_options(text: &str) -> (&str, Option<&str>) {
    let mut at = 0;
    for token in tokens(text) {
        at += token.text.len();
        if token.is("?")
            && text[at..]
                .trim_start()
                .trim_start_matches(|c: char| c.is_ascii_alphabetic())
                .starts_with('=')
            && text[at..].trim_start().starts_with(|c: char| c.is_ascii_alphabetic())
        {
            return (&text[..at - 1], Some(&text[at..]));
        }
    }
    (text, None)
}

impl Template {
    pub fn parse(cx: &Context, written: &Spanned) -> Result<Self> {
        let place = |fragment: &str| cx.sources.narrow(written.span, fragment);
        let mut structure = String::new();
        for token in tokens(written.trim()) {
            match token.kind {
                Kind::Placeholder | Kind::QuotedName if token.text.contains("{{") => {
                    structure += &cx.config.resolve_now(&place(token.text).wrap(token.text))?;
                }
                _ => structure += token.text,
            }
        }

        let mut template = Self { sql: written.span.wrap(String::new()), parameters: Vec::new() };
        let all: Vec<Token> = tokens(&structure).collect();
        let mut rest = all.as_slice();
        while let [first, after @ ..] = rest {
            rest = match rest {
                [colon, hash, word, second, value, after @ ..]
                    if colon.is(":") && hash.is("#") && word.text == "in" && second.is(":") =>
                {
                    let marker = template.bind(named(value, &place)?, true, place(value.text));
                    template.sql.value += &format!("select value from json_each({marker})");
                    after
                }
                [colon, hash, value, after @ ..] if colon.is(":") && hash.is("#") => {
                    let marker = template.bind(
                        named(value, &place)?,
                        false,
                        place(&format!(":#{}", value.text)),
                    );
                    template.sql.value += &marker;
                    after
                }
                [string, ..]
                    if string.kind == Kind::String
                        && !string.text.contains("${")
                        && string.text.contains("{{") =>
                {
                    let text = place(string.text).wrap(
                        string.text[1..].strip_suffix('\'').unwrap_or_default().replace("''", "'"),
                    );
                    let marker = match placeholders(&text)?.is_empty() {
                        true => string.text.replace("\\{{", "{{").replace("\\}}", "}}"),
                        false => {
                            template.bind(ParameterValue::Setting(text.value), false, text.span)
                        }
                    };
                    template.sql.value += &marker;
                    after
                }
                _ => {
                    check_not_a_value(first, after.first(), &place)?;
                    template.sql.value += first.text;
                    after
                }
            };
        }
        Ok(template)
    }

    fn bind(&mut self, value: ParameterValue, is_list: bool, span: Span) -> String {
        let known = self
            .parameters
            .iter()
            .position(|known| known.value == value && known.is_list == is_list);
        let index = known.unwrap_or(self.parameters.len());
        self.parameters.extend(known.is_none().then_some(Parameter { value, is_list, span }));
        format!("?{}", index + 1)
    }
}

fn named(token: &Token, place: &dyn Fn(&str) -> Span) -> Result<ParameterValue> {
    match token.kind {
        Kind::Word => Ok(ParameterValue::Named(token.text.to_owned())),
        Kind::Simple => Ok(ParameterValue::Simple(token.text.to_owned())),
        _ => Err(Diagnostic::error(Code::UnboundParameter, place(":#"), "`:#` needs a name")
            .help("write `:#name` or `:#${header.name}`")),
    }
}

/// Refuses the other ways in which people put values into SQL.
fn check_not_a_value(
    token: &Token,
    next: Option<&Token>,
    place: &dyn Fn(&str) -> Span,
) -> Result<()> {
    let name = next.filter(|next| next.kind == Kind::Word).map(|next| next.text);
    match (token.kind, token.text, name) {
        (Kind::Simple | Kind::String, text, _) if text.contains("${") => Err(Diagnostic::error(
            Code::UnsafeSql,
            place(text),
            "a value cannot be spliced into SQL",
        )
        .help("bind it with `:#name` or `:#${...}`, outside quotes; `||` joins it to text")),
        (Kind::Symbol, mark @ (":" | "@" | "$" | "#"), Some(name)) => Err(Diagnostic::error(
            Code::UnboundParameter,
            place(&format!("{mark}{name}")),
            format!("nothing binds `{mark}{name}`"),
        )
        .help(format!("write `:#{name}`"))),
        (Kind::Symbol, mark @ ("?" | "#"), _) => Err(Diagnostic::error(
            Code::UnboundParameter,
            place(mark),
            "parameters cannot be bound by position",
        )
        .help("give it a name, as in `:#orderId`")),
        _ => Ok(()),
    }
}
