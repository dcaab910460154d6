//! Payment card numbers: whole groups of digits, 13 to 19 in all, that begin as a card does and
//! pass the Luhn check.

use std::ops::Range;

const DIGITS: std::ops::RangeInclusive<usize> = 13..=19;

/// Every reading that is a card, so some may overlap.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut cards = Vec::new();
    let mut at = 0;
    while let Some(offset) = text.as_bytes()[at..].iter().position(u8::is_ascii_digit) {
        let start = at + offset;
        if is_date(&text.as_bytes()[start..]) {
            at = start + "2026-11-07".len();
            continue;
        }
        at = group_end(text, start);
        // Most numbers are short, and end where JSON goes on.
        if matches!(text.as_bytes().get(at), Some(b'"' | b',' | b'}'))
            && at - start < *DIGITS.start()
        {
            continue;
        }
        // In a URL, the first digits may be the end of an escape such as `%22`.
        let after_escape = match text.as_bytes()[..start] {
            [.., b'%'] => start + 2,
            [.., b'%', b'A'..=b'F' | b'a'..=b'f'] => start + 1,
            _ => at,
        };
        for start in [start, after_escape].into_iter().filter(|start| *start < at) {
            cards.extend(longest_card(text, start).map(|end| start..end));
        }
    }
    cards
}

fn longest_card(text: &str, start: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    if !matches!(bytes[start], b'2'..=b'6' | b'8') {
        return None;
    }
    let is_fraction = matches!(bytes[..start], [.., b'0'..=b'9', b'.']);
    // Dots join only if nothing else does, or two decimal numbers would read as a card.
    let is_dotted = bytes.get(group_end(text, start)) == Some(&b'.');
    let mut digits = [0; *DIGITS.end()];
    let mut count = 0;
    let mut longest = None;
    let mut next = Some(start);
    while let Some(group) = next.map(|from| from..group_end(text, from)) {
        let Some(slots) = digits.get_mut(count..count + group.len()) else { break };
        if is_date(&bytes[group.start..]) || is_part_of_time_or_expiry(bytes, &group) {
            break;
        }
        slots.copy_from_slice(&bytes[group.clone()]);
        count += group.len();
        if is_card(&digits[..count]) && !(is_fraction && group.start == start) {
            longest = Some(group.end);
        }
        next = if is_dotted {
            next_four(text, &group, |c| c == '.')
        } else {
            next_group(text, group.end).or_else(|| next_four(text, &group, char::is_whitespace))
        };
    }
    longest
}

/// Line breaks, tabs and dots join only groups of four, as a card is printed.
fn next_four(text: &str, group: &Range<usize>, joins: fn(char) -> bool) -> Option<usize> {
    let gap = text[group.end..].chars().take(3).take_while(|c| joins(*c));
    let start = group.end + gap.map(char::len_utf8).sum::<usize>();
    (group.len() == 4 && group_end(text, start) == start + 4).then_some(start)
}

fn group_end(text: &str, start: usize) -> usize {
    start + text[start..].bytes().take_while(u8::is_ascii_digit).count()
}

/// The start of the group that spaces or dashes, as in ` - `, join to the one that ends here.
fn next_group(text: &str, end: usize) -> Option<usize> {
    let joins = |c: &char| matches!(c, ' ' | '-' | '\u{a0}' | '\u{2007}'..='\u{200a}' | '\u{2010}'..='\u{2015}' | '\u{202f}');
    let gap = match text.as_bytes()[end..] {
        // A space, as a URL has it.
        [b'%', b'2', b'0', ..] => 3,
        [b'+', ..] => 1,
        _ => text[end..].chars().take(3).take_while(joins).map(char::len_utf8).sum(),
    };
    text.as_bytes().get(end + gap).is_some_and(u8::is_ascii_digit).then_some(end + gap)
}

/// As in `2026-11-07`. No card begins with 19 or 20.
fn is_date(bytes: &[u8]) -> bool {
    let Some(date) = bytes.get(..10) else { return false };
    matches!(date, [b'1', b'9', ..] | [b'2', b'0', ..])
        && matches!(date[2..], [b'0'..=b'9', b'0'..=b'9', b'-', b'0' | b'1', b'0'..=b'9', b'-', ..])
        && matches!(date[8..], [b'0'..=b'3', b'0'..=b'9'])
        && !bytes.get(10).is_some_and(u8::is_ascii_digit)
}

/// As in `17:20` and `12/27`.
fn is_part_of_time_or_expiry(bytes: &[u8], group: &Range<usize>) -> bool {
    group.len() <= 2
        && (matches!(bytes[..group.start], [.., b'0'..=b'9', b':' | b'/'])
            || matches!(bytes[group.end..], [b':' | b'/', b'0'..=b'9', ..]))
}

fn is_card(digits: &[u8]) -> bool {
    DIGITS.contains(&digits.len()) && begins_as_a_card(digits) && passes_luhn(digits)
}

fn begins_as_a_card(digits: &[u8]) -> bool {
    let prefix = digits[..4].iter().fold(0, |prefix, digit| prefix * 10 + u32::from(digit - b'0'));
    // Mir, Mastercard; Diners; American Express, JCB, Visa, Maestro, Discover, UnionPay; RuPay.
    matches!(prefix, 2200..=2720 | 3000..=3099 | 3400..=6999 | 8100..=8299)
}

fn passes_luhn(digits: &[u8]) -> bool {
    let weighted = digits.iter().rev().enumerate().map(|(index, digit)| {
        let value = u32::from(digit - b'0') << (index % 2);
        value / 10 + value % 10
    });
    weighted.sum::<u32>() % 10 == 0
}
