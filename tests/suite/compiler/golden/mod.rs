//! Output that is compared byte for byte. `BLESS=1 cargo test --test suite golden` rewrites it.

mod crates;
mod diagnostics;

use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::folder::{self, Files};
use crate::support;

const HOW_TO_BLESS: &str = "if this is meant, run `BLESS=1 cargo test --test suite golden`";

fn goldens() -> PathBuf {
    support::root().join("tests/golden")
}

fn is_blessing() -> bool {
    let is_asked = std::env::var_os("BLESS").is_some_and(|value| value == "1");
    assert!(
        !is_asked || std::env::var_os("CI").is_none(),
        "CI must compare goldens, not bless them"
    );
    is_asked
}

/// Holds a folder of goldens to exactly these files.
fn compare(expected: &Path, found: &Files) {
    if is_blessing() {
        let _ = std::fs::remove_dir_all(expected);
        found.iter().for_each(|(path, text)| folder::write(&expected.join(path), text));
    }
    let stored = folder::files(expected);
    let paths = std::collections::BTreeSet::from_iter(stored.keys().chain(found.keys()));
    let diffs =
        paths.into_iter().filter(|path| stored.get(*path) != found.get(*path)).map(|path| {
            let [old, new] =
                [&stored, found].map(|files| files.get(path).map_or("", String::as_str));
            format!("{path}\n{}", TextDiff::from_lines(old, new).unified_diff())
        });
    let diff: String = diffs.collect();
    assert!(diff.is_empty(), "{diff}\n{} differs; {HOW_TO_BLESS}", expected.display());
}
