//! A tool as a front end hands it over, with its options still as text.

use crate::config::Setting;
use crate::context::Context;
use crate::diagnostic::{Code, Diagnostic, Result};
use crate::ir::{Redaction, Tool};
use crate::shared::{redact, units};
use crate::simple::{REGEX_HELP, regex};
use crate::source::Spanned;

/// The options that any tool has, whatever its front end.
pub const OPTIONS: [&str; 19] = [
    "name",
    "title",
    "description",
    "tags",
    "readOnlyHint",
    "destructiveHint",
    "idempotentHint",
    "openWorldHint",
    "approval",
    "approvalEndpoint",
    "approvalTimeout",
    "idempotency",
    "idempotencyWindow",
    "redact",
    "authorize",
    "allowedRoles",
    "timeout",
    "rateLimit",
    "rateLimitPeriod",
];

pub struct Draft {
    /// With default guards, and the hints that hold unless an option says otherwise.
    pub tool: Tool,
    /// The tool options that the spec gives it, such as `approval`. A later one overrides an earlier.
    pub options: Vec<Setting>,
}

/// Reads a list such as `creditCard,regex:order=ORD-\d{4,6}`.
pub fn redactions(cx: &Context, list: &Spanned) -> Result<Vec<Redaction>> {
    // A comma inside brackets belongs to a pattern.
    let (mut depth, mut escaped) = (0, false);
    let items = units::unquoted(list).split(|c| {
        depth +=
            i32::from(!escaped && "([{".contains(c)) - i32::from(!escaped && ")]}".contains(c));
        let separates = c == ',' && depth <= 0 && !escaped;
        escaped = c == '\\' && !escaped;
        separates
    });
    let mut kinds = Vec::new();
    for item in items.map(str::trim).filter(|item| !item.is_empty()) {
        let invalid = |cause: String| {
            Diagnostic::error(Code::InvalidValue, cx.sources.narrow(list.span, item), cause)
        };
        let named = redact::NAMED.iter().filter(|(name, _)| {
            item.eq_ignore_ascii_case(name) || item.eq_ignore_ascii_case("all")
        });
        let mut found: Vec<_> = named.map(|(_, kind)| Redaction::Builtin(*kind)).collect();
        if let Some((name, pattern)) =
            item.strip_prefix("regex:").and_then(|rest| rest.split_once('='))
        {
            if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) {
                return Err(invalid(format!("`{name}` cannot name a redaction"))
                    .help("use letters, digits, `_` and `-`"));
            }
            if regex(pattern).map_err(|cause| invalid(cause).help(REGEX_HELP))?.is_match("") {
                return Err(invalid("this pattern matches empty text".to_owned())
                    .help("use `+` in place of `*`"));
            }
            found.push(Redaction::Regex { name: name.to_owned(), pattern: pattern.to_owned() });
        } else if found.is_empty() {
            let known =
                redact::NAMED.iter().map(|(name, _)| *name).chain(["all", "regex:NAME=PATTERN"]);
            return Err(
                invalid(format!("there is no kind of redaction `{item}`")).suggest(item, known)
            );
        }
        found.retain(|kind| !kinds.contains(kind));
        kinds.extend(found);
    }
    Ok(kinds)
}
