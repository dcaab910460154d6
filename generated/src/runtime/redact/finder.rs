//! Where in a text each kind is found.

use std::ops::Range;
use std::sync::PoisonError;

use regex::Regex;

use super::{KNOWN_SECRETS, Kind, card, patterns};

/// A known secret that is shorter would be found in ordinary text. Only `Kind::Secret` looks for
/// it, and only as a whole word.
const SHORT_SECRET: usize = 8;

pub enum Finder {
    Card,
    Secret,
    KnownSecret,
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
            Self::Secret => {
                let mut words = known_secrets(text, |length| length < SHORT_SECRET);
                words.retain(|range| patterns::is_whole_word(text, range));
                [patterns::secrets(text), words].concat()
            }
            Self::KnownSecret => known_secrets(text, |length| length >= SHORT_SECRET),
            Self::BuiltIn(find) => find(text),
            Self::Pattern(regex) => regex.find_iter(text).map(|found| found.range()).collect(),
            Self::Everything => std::iter::once(0..text.len()).collect(),
        };
        found.retain(|range| !range.is_empty());
        found
    }

    /// Whether it surely finds nothing, even if the text is JSON with escapes.
    pub fn rules_out(&self, text: &str) -> bool {
        match self {
            Self::Card => self.find(text).is_empty() && !text.contains('\\'),
            Self::KnownSecret => {
                let none_known = KNOWN_SECRETS.read().is_ok_and(|known| known.is_empty());
                none_known || (self.find(text).is_empty() && !text.contains('\\'))
            }
            _ => false,
        }
    }
}

fn known_secrets(text: &str, has_length: fn(usize) -> bool) -> Vec<Range<usize>> {
    let known = KNOWN_SECRETS.read().unwrap_or_else(PoisonError::into_inner);
    known
        .iter()
        .filter(|secret| has_length(secret.len()) && text.contains(secret.as_str()))
        .flat_map(|secret| text.match_indices(secret.as_str()))
        .map(|(start, secret)| start..start + secret.len())
        .collect()
}
