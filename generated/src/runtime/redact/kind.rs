//! What can be redacted. The generator reads this file too.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    CreditCard,
    Email,
    Phone,
    Iban,
    Ssn,
    Ipv4,
    Secret,
    Regex { name: &'static str, pattern: &'static str },
}

/// The built-in kinds, by their names in specs and in `[REDACTED:name]`.
pub const NAMED: [(&str, Kind); 7] = [
    ("creditCard", Kind::CreditCard),
    ("email", Kind::Email),
    ("phone", Kind::Phone),
    ("iban", Kind::Iban),
    ("ssn", Kind::Ssn),
    ("ipv4", Kind::Ipv4),
    ("secret", Kind::Secret),
];
