//! A number that keeps integers and decimals exact.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use super::decimal::Decimal;
use super::{Data, Value};

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(i64),
    /// Prints with every digit that it has.
    Float(f64),
    /// From SQLite, which has no decimals: prints to 15 digits, so `0.1 + 0.2` is `0.3`.
    Real(f64),
    /// From PostgreSQL or MySQL, or from text with more digits than a float has.
    Decimal(Decimal),
}

impl Number {
    /// Reads `20`, `-0.5` or `1e3`, but no word such as `inf`, and no integer of over 38 digits.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(int) = text.parse() {
            return Some(Self::Int(int));
        }
        let float = text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float)?;
        let is_whole = !text.contains(['.', 'e', 'E']);
        match Decimal::parse(text) {
            Some(exact) if is_whole || float.as_decimal() != Some(exact) => {
                Some(Self::Decimal(exact))
            }
            _ => Some(float).filter(|_| !is_whole),
        }
    }

    /// `None` for an integer that is too large, since a float would change its digits.
    pub fn from_json(number: &serde_json::Number) -> Option<Self> {
        if number.is_f64() {
            number.as_f64().map(Self::Float)
        } else {
            number.as_i64().map(Self::Int)
        }
    }

    /// The number, if it is whole and in range.
    pub fn as_i64(self) -> Option<i64> {
        match self {
            Self::Int(int) => Some(int),
            Self::Decimal(decimal) => decimal.as_i64(),
            Self::Float(float) | Self::Real(float) => Some(float as i64)
                .filter(|int| compare_exactly(*int, float) == Some(Ordering::Equal)),
        }
    }

    /// The number as it prints.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
            Self::Decimal(decimal) => decimal.to_string().parse().unwrap_or(f64::NAN),
            // Most reals are money, and need no rounding.
            Self::Real(real) if real.abs() < 1e12 && (real * 100.0).round() / 100.0 == real => real,
            Self::Real(real) => format!("{real:.14e}").parse().unwrap_or(real),
        }
    }

    /// `None` if the sum of integers or decimals is too long to be exact.
    pub fn checked_add(self, other: Self) -> Option<Self> {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => left.checked_add(right).map(Self::Int),
            (Self::Decimal(_), _) | (_, Self::Decimal(_)) => {
                self.as_decimal()?.checked_add(other.as_decimal()?).map(Self::from)
            }
            _ => Some(Self::Real(self.as_f64() + other.as_f64())),
        }
    }

    #[must_use]
    pub fn abs(self) -> Self {
        if self < 0 { self.exactly(Decimal::negated) } else { self }
    }

    #[must_use]
    pub fn floor(self) -> Self {
        self.exactly(Decimal::floor)
    }

    #[must_use]
    pub fn ceil(self) -> Self {
        self.exactly(|decimal| decimal.negated().floor().negated())
    }

    fn exactly(self, change: fn(Decimal) -> Decimal) -> Self {
        self.as_decimal().map_or(self, |decimal| change(decimal).into())
    }

    /// The number as it prints. `None` unless it is finite.
    fn as_decimal(self) -> Option<Decimal> {
        match self {
            Self::Int(int) => Some(i128::from(int).into()),
            Self::Decimal(decimal) => Some(decimal),
            float => Decimal::parse(&format!("{:e}", float.as_f64())),
        }
    }
}

fn compare_exactly(int: i64, float: f64) -> Option<Ordering> {
    // Beyond 2^53 the first comparison may round `int`, but then `float` is whole.
    Some((int as f64).partial_cmp(&float)?.then(i128::from(int).cmp(&(float as i128))))
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Int(left), Self::Int(right)) => Some(left.cmp(&right)),
            (left @ Self::Decimal(_), right) | (left, right @ Self::Decimal(_)) => {
                match left.as_decimal().zip(right.as_decimal()) {
                    Some((left, right)) => Some(left.cmp(&right)),
                    None => left.as_f64().partial_cmp(&right.as_f64()),
                }
            }
            (Self::Int(left), right) => compare_exactly(left, right.as_f64()),
            (left, Self::Int(right)) => {
                compare_exactly(right, left.as_f64()).map(Ordering::reverse)
            }
            (left, right) => left.as_f64().partial_cmp(&right.as_f64()),
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd<i64> for Number {
    fn partial_cmp(&self, other: &i64) -> Option<Ordering> {
        self.partial_cmp(&Self::Int(*other))
    }
}

impl PartialEq<i64> for Number {
    fn eq(&self, other: &i64) -> bool {
        *self == Self::Int(*other)
    }
}

impl From<i64> for Number {
    fn from(int: i64) -> Self {
        Self::Int(int)
    }
}

impl From<Decimal> for Number {
    fn from(decimal: Decimal) -> Self {
        decimal.as_i64().map_or(Self::Decimal(decimal), Self::Int)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => write!(formatter, "{int}"),
            Self::Decimal(decimal) => decimal.fmt(formatter),
            inexact => match inexact.as_f64() {
                0.0 => formatter.write_str("0"),
                float if (1e-7..1e21).contains(&float.abs()) => write!(formatter, "{float}"),
                float => write!(formatter, "{float:e}"),
            },
        }
    }
}

impl Data for Number {
    fn write_json(&self, out: &mut String) {
        match self {
            Self::Int(int) => int.write_json(out),
            // JSON has no infinity; SQLite writes it this way too.
            Self::Float(float) | Self::Real(float) if float.is_infinite() => {
                out.push_str(if *float < 0.0 { "-9e999" } else { "9e999" });
            }
            Self::Float(float) | Self::Real(float) if float.is_nan() => out.push_str("null"),
            _ => drop(write!(out, "{self}")),
        }
    }

    fn to_value(&self) -> Value {
        Value::Number(*self)
    }
}
