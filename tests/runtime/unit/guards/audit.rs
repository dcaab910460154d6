use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::runtime::audit::{self, Chain, Entry, Head, Log};

fn open(folder: &Path, file_limit: u64, stored: Head) -> Log {
    Log::open(folder, Chain::new(None), file_limit, stored).unwrap()
}

fn append(log: &Log, count: usize) {
    for _ in 0..count {
        log.append(&[Entry { event: "call", tool: "a\"\n", ..Entry::default() }.fields()]).unwrap();
    }
}

fn verify(folder: &Path, stored: &Head) -> Result<String, String> {
    audit::verify(folder, &Chain::new(None), stored)
}

fn first_file(folder: &Path) -> PathBuf {
    folder.join("audit/000000000001.jsonl")
}

#[test]
fn writers_with_different_limits_keep_one_chain_across_files() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    std::thread::scope(|scope| {
        for file_limit in [5_000, 20_000, 1 << 30] {
            scope.spawn(move || append(&open(folder, file_limit, Head::default()), 300));
        }
    });
    assert_eq!(verify(folder, &Head::default()).unwrap(), "900 records, chain intact");
    assert!(fs::read_dir(folder.join("audit")).unwrap().count() > 5);
    let tail = audit::tail(folder, 500).unwrap();
    let numbers = tail.iter().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    assert!(numbers.map(|record| record["seq"].as_u64().unwrap()).eq(401..=900));
}

#[test]
fn any_changed_byte_fails() {
    let folder = tempfile::tempdir().unwrap();
    let log = open(folder.path(), 1 << 30, Head::default());
    append(&log, 2);
    let head = log.sync().unwrap();
    let written = fs::read(first_file(folder.path())).unwrap();
    for place in 0..written.len() {
        let mut changed = written.clone();
        changed[place] ^= 1;
        fs::write(first_file(folder.path()), changed).unwrap();
        assert!(verify(folder.path(), &head).is_err(), "byte {place}");
    }
}

#[test]
fn a_line_torn_by_a_crash_is_no_record_and_is_written_over() {
    let folder = tempfile::tempdir().unwrap();
    let log = open(folder.path(), 1 << 30, Head::default());
    append(&log, 2);
    let head = log.sync().unwrap();
    let mut file = fs::File::options().append(true).open(first_file(folder.path())).unwrap();
    file.write_all(br#"{"v":1,"seq":3,"ti"#).unwrap();
    assert_eq!(verify(folder.path(), &head).unwrap(), "2 records, chain intact");
    append(&log, 1);
    assert_eq!(verify(folder.path(), &head).unwrap(), "3 records, chain intact");
}

#[test]
fn a_newer_format_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    append(&open(folder.path(), 1 << 30, Head::default()), 1);
    let written = fs::read_to_string(first_file(folder.path())).unwrap();
    fs::write(first_file(folder.path()), written.replace(r#""v":1"#, r#""v":2"#)).unwrap();
    let opened = Log::open(folder.path(), Chain::new(None), 1 << 30, Head::default());
    assert!(opened.err().unwrap().to_string().contains("has format 2"));
    assert!(verify(folder.path(), &Head::default()).unwrap_err().contains("has format 2"));
}
