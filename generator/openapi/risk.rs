//! Which writes need approval by default. docs/openapi.md lists these words.

use heck::ToSnakeCase;

use super::operation::Operation;

pub const DESTROYS: [&str; 20] = [
    "archive",
    "ban",
    "cancel",
    "clear",
    "deactivate",
    "delete",
    "destroy",
    "disable",
    "drop",
    "erase",
    "flush",
    "kill",
    "prune",
    "purge",
    "remove",
    "reset",
    "revoke",
    "terminate",
    "truncate",
    "wipe",
];

pub const MOVES_MONEY: [&str; 21] = [
    "buy",
    "capture",
    "charge",
    "chargeback",
    "checkout",
    "credit",
    "debit",
    "disburse",
    "disbursement",
    "pay",
    "payment",
    "payout",
    "purchase",
    "refund",
    "reimburse",
    "reverse",
    "topup",
    "transfer",
    "void",
    "wire",
    "withdraw",
];

/// Whether a write is a DELETE, or has one of the words in its id or in the fixed parts of its path.
pub fn is_risky(operation: &Operation) -> bool {
    let fixed = operation
        .path
        .split('/')
        .filter(|segment| !segment.starts_with('{') || !segment.ends_with('}'));
    let text =
        operation.id().into_iter().chain(fixed).collect::<Vec<_>>().join(" ").to_snake_case();
    let is_form_of = |word: &str, known: &str| {
        let endings = [
            "", "s", "es", "e", "al", "als", "ion", "ions", "ation", "ations", "lation", "lations",
        ];
        word.strip_prefix(known.trim_end_matches('e'))
            .is_some_and(|ending| endings.contains(&ending) && (word.len() >= known.len()))
    };
    let is_listed =
        |word: &str| DESTROYS.iter().chain(&MOVES_MONEY).any(|known| is_form_of(word, known));
    operation.method == "DELETE" || text.split('_').any(is_listed)
}
