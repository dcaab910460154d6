//! Damages an input, mostly with parts of another so that the result may still be accepted.

use std::ops::Range;

use fastrand::Rng;
use serde_json::{Value, json};

const MAX_LENGTH: usize = 6000;

const SCRAPS: &str = r##"${ } { {{ }} \{{ {{key}} {{none}} ( ) [ ] ' " ` , . : ; ? ?. ?: ~> ! ++ - -- / /* */ # #" \ \\ \u0000 \ud800 % %ff %00 & = * | < > @ $ _ 0 -0.0 1.5 1e999 -9223372036854775808 99999999999999999999 null true self Self type r#x é İ ß 😀 RAW("##;
const SPACES: [&str; 8] = [" ", "\n", "\r", "\t", "\0", "\u{1b}", "\u{a0}", "\u{202e}"];

pub fn text(text: &str, donor: &str, rng: &mut Rng) -> String {
    let target = part(text, rng);
    let scrap = match rng.u8(..10) {
        0 => "",
        1 | 2 => rng.choice(SCRAPS.split(' ').chain(SPACES).collect::<Vec<_>>()).unwrap(),
        3 => &text[target.clone()].repeat(rng.usize(2..20)),
        4 => &donor[part(donor, rng)],
        // A word for a word, or a bracket for a bracket.
        _ => {
            let class = |text: &str| text.chars().next().filter(|c| !c.is_alphanumeric());
            let mut parts = (0..40).map(|_| &donor[part(donor, rng)]);
            parts.find(|part| class(part) == class(&text[target.clone()])).unwrap_or(donor)
        }
    };
    let end = if rng.u8(..5) == 0 { target.start } else { target.end };
    let changed = [&text[..target.start], scrap, &text[end..]].concat();
    if changed.len() > MAX_LENGTH { text.to_owned() } else { changed }
}

/// A word, a character, a quote, or a bracket with all that it holds.
fn part(text: &str, rng: &mut Rng) -> Range<usize> {
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    let (rest, is_word) = (&text[at..], char::is_alphanumeric);
    let Some(first) = rest.chars().next() else { return at..at };
    if is_word(first) {
        let end = text.len() - rest.trim_start_matches(is_word).len();
        return text[..at].trim_end_matches(is_word).len()..end;
    }
    let mut depth = 0;
    let last = match first {
        '\'' | '"' => rest[1..].find(first).map(|end| end + 1),
        '$' | '{' | '[' | '(' => rest.find(|c| {
            depth += i32::from("{[(".contains(c)) - i32::from("}])".contains(c));
            depth == 0 && "}])".contains(c)
        }),
        _ => None,
    };
    at..at + last.map_or(first.len_utf8(), |last| last + 1)
}

/// Both are JSON, and so is the result.
pub fn tree(json: &str, donor: &str, rng: &mut Rng) -> String {
    let [mut tree, donor] = [json, donor].map(|json| json.parse::<Value>().unwrap());
    let (places, gifts) = (nodes(&tree), nodes(&donor));
    let place = rng.choice(&places).unwrap();
    let key = |pointer: &str| {
        pointer.rsplit('/').find(|key| key.parse::<u8>().is_err()).map(str::to_owned)
    };
    let alike: Vec<_> = gifts.iter().filter(|gift| key(gift) == key(place)).collect();
    let any = rng.choice(&gifts).unwrap();
    let gift = donor.pointer(rng.choice(alike).filter(|_| rng.u8(..4) > 0).unwrap_or(any));
    let gift = gift.unwrap().clone();
    let oddities = json!([null, true, false, 0, -1, 1e300, u64::MAX, "", [], {}]);
    match (tree.pointer_mut(place).unwrap(), gift, rng.u8(..10)) {
        (node, _, 0) => *node = rng.choice(oddities.as_array().unwrap()).unwrap().clone(),
        (node, _, 1) => *node = json!({"$ref": format!("#{}", rng.choice(&places).unwrap())}),
        (Value::String(own), gift, 2..7) => *own = text(own, gift.as_str().unwrap_or(json), rng),
        (Value::Array(items), _, 2) if !items.is_empty() => {
            _ = items.remove(rng.usize(..items.len()))
        }
        (Value::Array(items), Value::Array(more), 3..9) => {
            let at = rng.usize(..=items.len());
            items.splice(at..at, more.into_iter().filter(|_| rng.bool()));
        }
        (Value::Object(map), _, kind @ (2 | 3)) if !map.is_empty() => {
            let key = map.keys().nth(rng.usize(..map.len())).unwrap().clone();
            let value = map.shift_remove(&key).filter(|_| kind == 3);
            map.extend(value.map(|value| (text(&key, any, rng), value)));
        }
        (Value::Object(map), Value::Object(more), 4..9) => {
            map.extend(more.into_iter().filter(|_| rng.bool()));
        }
        (node, gift, _) => *node = gift,
    }
    let changed = tree.to_string();
    let fits = changed.len() <= MAX_LENGTH && changed.parse::<Value>().is_ok();
    if fits { changed } else { json.to_owned() }
}

/// The JSON pointer of each node.
fn nodes(tree: &Value) -> Vec<String> {
    let fields = tree.as_object().into_iter().flatten();
    let fields = fields.map(|(key, value)| (key.replace('~', "~0").replace('/', "~1"), value));
    let items = tree.as_array().into_iter().flatten().enumerate();
    let children = fields.chain(items.map(|(index, item)| (index.to_string(), item)));
    let inner = children.flat_map(|(key, child)| {
        nodes(child).into_iter().map(move |pointer| format!("/{key}{pointer}"))
    });
    inner.chain([String::new()]).collect()
}
