//! Decimal numbers, exact to 38 digits.

use std::cmp::Ordering;
use std::fmt;

const MAX_DIGITS: usize = 38;

/// `digits` times ten to the `exponent`, with no zero at the end of `digits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// Unaligned, so that it makes no `Value` larger.
#[repr(Rust, packed)]
pub struct Decimal {
    digits: i128,
    exponent: i16,
}

impl Decimal {
    /// Reads `20`, `-0.50` or `1e3`. `None` for other text, and for more than 38 digits.
    pub fn parse(text: &str) -> Option<Self> {
        let (is_negative, digits, exponent) = significant(text)?;
        if digits.is_empty() {
            return Some(Self::from(0));
        }
        let size: i128 = Some(digits).filter(|digits| digits.len() <= MAX_DIGITS)?.parse().ok()?;
        Self::new(if is_negative { -size } else { size }, exponent.try_into().ok()?)
    }

    fn new(mut digits: i128, mut exponent: i16) -> Option<Self> {
        while digits != 0 && digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent.checked_add(1)?);
        }
        Some(Self { digits, exponent: if digits == 0 { 0 } else { exponent } })
    }

    /// The number, if it is whole and in range.
    pub fn as_i64(self) -> Option<i64> {
        self.digits_at(0)?.try_into().ok()
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        Self::new(self.digits_at(exponent)?.checked_add(other.digits_at(exponent)?)?, exponent)
    }

    #[must_use]
    pub fn negated(self) -> Self {
        Self { digits: self.digits.saturating_neg(), ..self }
    }

    #[must_use]
    pub fn floor(self) -> Self {
        if self.exponent >= 0 {
            return self;
        }
        let unit = 10_i128.checked_pow(self.exponent.unsigned_abs().into()).unwrap_or(i128::MAX);
        Self::from(self.digits.div_euclid(unit))
    }

    /// The digits that it has when written with this exponent.
    fn digits_at(self, exponent: i16) -> Option<i128> {
        let shift = u32::try_from(i32::from(self.exponent) - i32::from(exponent)).ok()?;
        if self.digits == 0 {
            Some(0)
        } else {
            self.digits.checked_mul(10_i128.checked_pow(shift)?)
        }
    }
}

/// A number's sign, its digits without zeros at either end, and the power of ten of the last.
pub fn significant(text: &str) -> Option<(bool, String, i32)> {
    let (number, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let all = [whole, fraction].concat();
    if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let kept = all.trim_end_matches('0');
    let shift = i32::try_from(all.len() - kept.len()).ok()? - i32::try_from(fraction.len()).ok()?;
    let exponent = exponent.parse::<i32>().ok()?.checked_add(shift)?;
    Some((number.starts_with('-'), kept.trim_start_matches('0').to_owned(), exponent))
}

impl From<i128> for Decimal {
    fn from(int: i128) -> Self {
        Self::new(int, 0).expect("an integer has fewer than 40 digits")
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        match (self.digits_at(exponent), other.digits_at(exponent)) {
            (Some(left), Some(right)) => left.cmp(&right),
            // One that overflows is the further from zero.
            (None, _) => { self.digits }.cmp(&0),
            (_, None) => 0.cmp(&{ other.digits }),
        }
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { digits, exponent } = *self;
        let mut buffer = itoa::Buffer::new();
        let (sign, digits) =
            (if digits < 0 { "-" } else { "" }, buffer.format(digits.unsigned_abs()));
        let places = usize::from(exponent.unsigned_abs());
        match digits.len().checked_sub(places) {
            _ if places > 2 * MAX_DIGITS => write!(formatter, "{sign}{digits}e{exponent}"),
            _ if exponent >= 0 => write!(formatter, "{sign}{digits}{:0<places$}", ""),
            None | Some(0) => write!(formatter, "{sign}0.{digits:0>places$}"),
            Some(point) => write!(formatter, "{sign}{}.{}", &digits[..point], &digits[point..]),
        }
    }
}
