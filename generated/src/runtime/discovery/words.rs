//! Turns names and prose into words that can be compared.

use std::collections::HashSet;
use std::sync::LazyLock;

static FILLERS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    let words = "a an and are as at be by can do does for from how i in into is it its me my of on \
        one or our please that the their there this to us want we what which with you";
    words.split(' ').collect()
});

/// Words that APIs and people use for the same action.
const ACTIONS: [&str; 6] = [
    "bulk many multiple several",
    "list all every search find show browse enumerate",
    "get read retrieve fetch show view look detail describe inspect",
    "create add new make post register insert",
    "update change edit modify set patch put replace rename",
    "delete remove destroy drop erase",
];

/// Splits at punctuation and at changes of case: `listAPIKeys` is list, api, key.
pub fn of_text(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).flat_map(split_case);
    let lower = words.map(str::to_lowercase);
    lower.filter(|word| !FILLERS.contains(word.as_str())).map(stem)
}

/// A question that names no action asks for a list.
pub fn of_query(query: &str) -> Vec<String> {
    let mut words: Vec<String> = of_text(query).collect();
    let is_question = ["which ", "what ", "how many "]
        .iter()
        .any(|start| query.to_lowercase().starts_with(start));
    if is_question && words.iter().all(|word| synonyms(word).next().is_none()) {
        words.push("list".to_owned());
    }
    words.sort();
    words.dedup();
    words
}

pub fn synonyms(word: &str) -> impl Iterator<Item = &'static str> {
    static STEMS: LazyLock<[Vec<String>; ACTIONS.len()]> =
        LazyLock::new(|| ACTIONS.map(|group| of_text(group).collect()));
    let groups = STEMS.iter().filter(move |group| group.iter().any(|known| known == word));
    groups.flatten().map(String::as_str)
}

fn split_case(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let starts_word = |(at, letter): &(usize, char)| {
            let after = &rest[at + letter.len_utf8()..];
            // The `s` of `VLANs` does not make a word of the letter before it.
            let goes_on = after.chars().take(2).filter(|c| c.is_lowercase()).count() == 2;
            letter.is_uppercase() && (goes_on || !rest[..*at].ends_with(char::is_uppercase))
        };
        let end = rest.char_indices().skip(1).find(starts_word).map_or(rest.len(), |(at, _)| at);
        let (word, after) = rest.split_at(end);
        rest = after;
        Some(word).filter(|word| !word.is_empty())
    })
}

/// Takes off English endings, so that `policies` meets `policy` and `deleted` meets `delete`.
fn stem(mut word: String) -> String {
    let mut cut = |ending: &str, kept: usize, unless: &[&str]| {
        let is_cut = word.ends_with(ending)
            && word.len() >= ending.len() + kept
            && !unless.iter().any(|longer| word.ends_with(longer));
        word.truncate(word.len() - if is_cut { ending.len() } else { 0 });
        is_cut
    };
    cut("s", 2, &["ss", "us"]);
    _ = cut("ing", 4, &[])
        || cut("ion", 5, &[])
        || cut("ed", 3, &[])
        || cut("ie", 3, &[])
        || cut("y", 3, &[]);
    cut("e", 3, &[]);
    word
}
