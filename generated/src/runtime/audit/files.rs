//! The log's files. Each is named after the number of its first record.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub fn folder(state_dir: &Path) -> PathBuf {
    state_dir.join("audit")
}

pub fn beginning_with(folder: &Path, seq: u64) -> PathBuf {
    folder.join(format!("{seq:012}.jsonl"))
}

/// Oldest first.
pub fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut files =
        entries.map(|entry| entry.map(|entry| entry.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    Ok(files)
}

/// The last `count` lines, read from the end. Each has its line break, unless it was torn.
pub fn last_lines(path: &Path, count: usize) -> io::Result<Vec<Vec<u8>>> {
    let mut file = File::open(path)?;
    let length = file.metadata()?.len();
    let mut span = 2048;
    loop {
        let start = length.saturating_sub(span);
        let mut bytes = Vec::with_capacity((length - start) as usize);
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(length - start).read_to_end(&mut bytes)?;
        let lines: Vec<&[u8]> = bytes.split_inclusive(|byte| *byte == b'\n').collect();
        if start == 0 || lines.len() > count {
            let last = &lines[lines.len().saturating_sub(count)..];
            return Ok(last.iter().map(|line| line.to_vec()).collect());
        }
        span *= 4;
    }
}

/// The newest `count` records, oldest first.
pub fn tail(state_dir: &Path, count: usize) -> Result<Vec<String>, String> {
    let folder = folder(state_dir);
    let unreadable = |error| format!("cannot read {}: {error}", folder.display());
    let mut newest_first = Vec::new();
    for path in list(&folder).map_err(unreadable)?.iter().rev() {
        if newest_first.len() >= count {
            break;
        }
        let lines = last_lines(path, count.saturating_add(1)).map_err(unreadable)?;
        let whole = lines.iter().rev().filter_map(|line| line.strip_suffix(b"\n"));
        newest_first.extend(whole.map(|line| String::from_utf8_lossy(line).into_owned()));
    }
    Ok(newest_first.into_iter().take(count).rev().collect())
}
