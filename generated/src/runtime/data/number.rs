//! A number that keeps integers exact.

use std::cmp::Ordering;
use std::fmt::{self, Write};

use super::{Data, Value};

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Int(i64),
    /// Prints with every digit that it has.
    Float(f64),
    /// From SQLite, which has no decimals: prints to 15 digits, so `0.1 + 0.2` is `0.3`.
    Real(f64),
}

impl Number {
    /// Reads `20`, `-0.5` or `1e3`, but no word such as `inf`.
    pub fn parse(text: &str) -> Option<Self> {
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        text.parse().ok().map(Self::Int).or_else(float)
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
            Self::Float(float) | Self::Real(float) => Some(float as i64)
                .filter(|int| compare_exactly(*int, float) == Some(Ordering::Equal)),
        }
    }

    /// The number as it prints.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Float(float) => float,
            // Most reals are money, and need no rounding.
            Self::Real(real) if real.abs() < 1e12 && (real * 100.0).round() / 100.0 == real => real,
            Self::Real(real) => format!("{real:.14e}").parse().unwrap_or(real),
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

impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Int(int) = self {
            return write!(formatter, "{int}");
        }
        match self.as_f64() {
            0.0 => formatter.write_str("0"),
            float if (1e-7..1e21).contains(&float.abs()) => write!(formatter, "{float}"),
            float => write!(formatter, "{float:e}"),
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
