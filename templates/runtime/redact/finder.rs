//! Where in a text each kind is found.

use std::ops::Range;
use std::sync::PoisonError;

use regex::Regex;

use super::{KNOWN_SECRETS, Kind, card, patterns};

/// A shorter secret counts only as a whole word: it would be found inside ordinary ones.
const SHORT_SECRET: usize = 8;

pub enum Finder {
    Card,
    Secret,
    BuiltIn(fn(&str) -> Vec<Range<usize>>),
    Pattern(Regex),
    /// The generator checks patterns. Should one still not compile, nothing is let through.
    Everything,
}

impl Finder {
    pub fn new(kind: Kind) -> Self {
        match kind {
            Kind::CreditCard => Self::Card,
            Kind::Secret => Self::Secret,
            Kind::Email => Self::BuiltIn(patterns::emails),
            Kind::Phone => Self::BuiltIn(patterns::phones),
            Kind::Iban => Self::BuiltIn(patterns::ibans),
            Kind::Ssn => Self::BuiltIn(patterns::social_security_numbers),
            Kind::Ipv4 => Self::BuiltIn(patterns::ipv4_addresses),
            Kind::Regex { pattern, .. } => {
                Regex::new(pattern).map_or(Self::Everything, Self::Pattern)
            }
        }
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = match self {
            Self::Card => card::find(text),
            Self::Secret => [patterns::secrets(text), known_secrets(text)].concat(),
            Self::BuiltIn(find) => find(text),
            Self::Pattern(regex) => regex.find_iter(text).map(|found| found.range()).collect(),
            Self::Everything => std::iter::once(0..text.len()).collect(),
        };
        found.retain(|range| !range.is_empty());
        found
    }
}

fn known_secrets(text: &str) -> Vec<Range<usize>> {
    let known = KNOWN_SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    known
        .iter()
        .flat_map(|secret| text.match_indices(secret.as_str()))
        .map(|(start, secret)| start..start + secret.len())
        .filter(|range| range.len() >= SHORT_SECRET || patterns::is_whole_word(text, range))
        .collect()
}
