//! Arguments made from an advertised schema alone, with the rules that its descriptions tell.

use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value, json};

use crate::openapi::fixture::{keys, list};

/// With `is_full`, every optional field is given too.
pub fn of(schema: &Value, is_full: bool) -> Value {
    Sampler { is_full, nth: 0 }.value(schema)
}

#[derive(Clone, Copy)]
struct Sampler {
    is_full: bool,
    /// Which item of a list this is, so that items differ.
    nth: usize,
}

impl Sampler {
    fn value(self, schema: &Value) -> Value {
        let listed =
            told(schema, "One of: ").and_then(|rest| json_before_stop(&format!("[{rest}"), "]"));
        let choices = listed.as_ref().unwrap_or(&schema["enum"]);
        let choices: Vec<_> = list(choices).filter(|choice| !choice.is_null()).collect();
        if !choices.is_empty() {
            return choices[self.nth % choices.len()].clone();
        }
        let kind = schema["type"].as_str().or(schema["type"][0].as_str());
        match (list(&schema["anyOf"]).next(), kind) {
            (Some(branch), _) => match (self.value(branch), schema.get("properties")) {
                (Value::Object(fields), Some(_)) => {
                    self.object(schema).into_iter().chain(fields).collect()
                }
                (value, _) => value,
            },
            (_, Some("object")) => self.object(schema).into(),
            (_, Some("array")) => self.array(schema),
            (_, Some("boolean")) => true.into(),
            (_, Some("null")) => Value::Null,
            (_, Some("integer" | "number")) => self.number(schema),
            _ => self.string(schema).into(),
        }
    }

    fn object(self, schema: &Value) -> Map<String, Value> {
        let limit =
            |words| told(schema, words).and_then(|rest| json_before_stop(rest, "")?.as_u64());
        let (fewest, most) =
            (limit("fewest fields allowed: ").unwrap_or(0), limit("most fields allowed: "));
        let is_required = |name: &&str| list(&schema["required"]).any(|required| required == name);
        let (mut names, optional): (Vec<_>, Vec<_>) =
            keys(&schema["properties"]).into_iter().partition(is_required);
        let wanted = if self.is_full { most.unwrap_or(u64::MAX) } else { fewest } as usize;
        names.extend(optional.into_iter().take(wanted.saturating_sub(names.len())));
        let fields = names
            .into_iter()
            .map(|name| (name.to_owned(), self.value(&schema["properties"][name])));
        let mut fields: Map<_, _> = fields.collect();
        let other =
            told(schema, "with values of the schema ").and_then(|rest| json_before_stop(rest, ""));
        while fields.len() < wanted.min(1).max(fewest as usize) && (other.is_some() || fewest > 0) {
            fields.insert(
                format!("key{}", fields.len()),
                self.value(other.as_ref().unwrap_or(&json!({}))),
            );
        }
        fields
    }

    fn array(self, schema: &Value) -> Value {
        let first = told(schema, "Starts with these items, in order: ")
            .and_then(|rest| json_before_stop(rest, ""));
        if let Some(first) = first {
            return list(&first).map(|item| self.value(item)).collect();
        }
        let is_plain = matches!(schema["items"]["type"].as_str(), Some("string" | "integer"));
        let usual = if self.is_full && is_plain && told(schema, "No item may repeat").is_none() {
            2
        } else {
            1
        };
        let count = schema["minItems"]
            .as_u64()
            .unwrap_or(0)
            .max(usual)
            .min(schema["maxItems"].as_u64().unwrap_or(u64::MAX));
        (0..count as usize).map(|nth| Self { nth, ..self }.value(&schema["items"])).collect()
    }

    fn number(self, schema: &Value) -> Value {
        let limit =
            |words| told(schema, words).and_then(|rest| json_before_stop(rest, "")?.as_f64());
        let low = schema["minimum"].as_f64().or(limit("Above ").map(|above| above + 0.5));
        let high = schema["maximum"].as_f64().or(limit("Below ").map(|below| below - 0.5));
        let number =
            (1.0 + self.nth as f64).max(low.unwrap_or(f64::MIN)).min(high.unwrap_or(f64::MAX));
        let number = limit("A multiple of ").map_or(number, |step| (number / step).ceil() * step);
        if number.fract() == 0.0 { json!(number as i64) } else { json!(number) }
    }

    fn string(self, schema: &Value) -> String {
        let shortest = schema["minLength"].as_u64().unwrap_or(0) as usize;
        let longest = schema["maxLength"].as_u64().unwrap_or(u64::MAX) as usize;
        let in_words =
            told(schema, "Must match the pattern `").and_then(|rest| rest.rsplit_once("`."));
        let pattern = schema["pattern"].as_str().or(in_words.map(|(pattern, _)| pattern));
        if let Some(hir) = pattern.and_then(|pattern| regex_syntax::parse(pattern).ok()) {
            let mut attempts = (self.nth as u32 + 1..80).map(|repeats| matching(&hir, repeats));
            return attempts.find(|text| text.len() >= shortest).unwrap_or_default();
        }
        let is_base64 =
            schema["description"].as_str().is_some_and(|text| text.contains("in base64"));
        let text = match schema["format"].as_str() {
            Some("date-time") => "2027-01-02T03:04:05Z".to_owned(),
            _ if is_base64 => "aGk=".to_owned(),
            _ if told(schema, "The body's type, of ").is_some() => "image/png".to_owned(),
            _ => format!("{}a/b&c=d", self.nth),
        };
        format!("{text:x<shortest$}").chars().take(longest).collect()
    }
}

/// What follows these words in the description.
fn told<'a>(schema: &'a Value, words: &str) -> Option<&'a str> {
    let description = schema["description"].as_str()?;
    // What follows these words is another schema's.
    let end = ["with values of the schema ", "these items, in order: "]
        .iter()
        .filter_map(|inner| Some(description.find(inner)? + inner.len()))
        .min();
    let at = description[..end.unwrap_or(description.len())].rfind(words)?;
    Some(&description[at + words.len()..])
}

/// The JSON that runs up to the end of a sentence, once `closing` is put after it.
fn json_before_stop(text: &str, closing: &str) -> Option<Value> {
    let stops =
        text.match_indices(". ").map(|(at, _)| at).chain([text.trim_end_matches('.').len()]);
    stops.into_iter().find_map(|at| serde_json::from_str(&format!("{}{closing}", &text[..at])).ok())
}

fn matching(hir: &Hir, repeats: u32) -> String {
    match hir.kind() {
        HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
        HirKind::Class(Class::Unicode(class)) => {
            let has =
                |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
            let any = class.iter().next().map(|range| range.start());
            "a1A".chars().find(has).or(any).into_iter().collect()
        }
        HirKind::Repetition(repeated) => {
            let count = repeats.clamp(repeated.min, repeated.max.unwrap_or(u32::MAX));
            matching(&repeated.sub, repeats).repeat(count as usize)
        }
        HirKind::Capture(group) => matching(&group.sub, repeats),
        HirKind::Concat(all) => all.iter().map(|one| matching(one, repeats)).collect(),
        HirKind::Alternation(all) => matching(&all[(repeats as usize - 1) % all.len()], repeats),
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
    }
}
