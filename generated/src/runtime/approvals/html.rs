//! Values as HTML.

use std::fmt::{self, Display, Formatter, Write};

use crate::runtime::log::is_unseen;
use crate::runtime::state::{self, rfc3339};

/// Text for an element or a quoted attribute. What would be invisible, or would reorder a line, is
/// spelled out: an approver must see all that a call holds.
pub struct Text<'a>(pub &'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.0.replace("\r\n", "\n").chars().try_for_each(|character| match character {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(character)),
            '\n' | '\t' => out.write_char(character),
            _ if is_unseen(character) => write!(out, "{}", character.escape_unicode()),
            _ => out.write_char(character),
        })
    }
}

/// A moment, as "5 min ago" or "59 min left": the server does not know the reader's time zone.
pub enum Time {
    Past(i64),
    Deadline(i64),
}

impl Display for Time {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (moment, span, suffix) = match *self {
            Self::Past(moment) => (moment, state::now().saturating_sub(moment), "ago"),
            Self::Deadline(moment) => (moment, moment.saturating_sub(state::now()), "left"),
        };
        let words = match span / 60_000 {
            ..=0 if matches!(self, Self::Past(_)) => "just now".to_owned(),
            ..=0 => "under a minute left".to_owned(),
            minutes @ 1..120 => format!("{minutes} min {suffix}"),
            minutes @ 120..2880 => format!("{} hours {suffix}", minutes / 60),
            minutes => format!("{} days {suffix}", minutes / 1440),
        };
        let moment = rfc3339(moment);
        write!(out, r#"<time datetime="{moment}" title="{moment}">{words}</time>"#)
    }
}
