//! Checking the whole chain, one line at a time.

use std::fmt::Display;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::chain::{Chain, Head, Link};
use super::files;

/// Says how many records there are, or names the first that is not as it was written. `stored` is
/// the head in the state store, read before this call: the log must reach it.
pub fn verify(state_dir: &Path, chain: &Chain, stored: &Head) -> Result<String, String> {
    let folder = files::folder(state_dir);
    let paths = files::list(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut walk = Walk::new(chain, stored);
    for (index, path) in paths.iter().enumerate() {
        walk.file(path, index + 1 == paths.len())?;
    }
    walk.finish(paths.last().unwrap_or(&folder).display())
}

/// Takes the records in order, wherever they are kept.
pub struct Walk<'a> {
    chain: &'a Chain,
    stored: &'a Head,
    head: Head,
    keyed_from: Option<u64>,
}

impl<'a> Walk<'a> {
    pub fn new(chain: &'a Chain, stored: &'a Head) -> Self {
        Self { chain, stored, head: Head::default(), keyed_from: None }
    }

    /// `end` names the place where the log ends.
    pub fn finish(self, end: impl Display) -> Result<String, String> {
        let count = self.head.seq;
        if count < self.stored.seq {
            let missing = records(count + 1, self.stored.seq);
            return Err(format!("{missing} missing from the end of {end}"));
        }
        match self.keyed_from {
            Some(first) => Ok(format!("{count} records, chain intact, keyed from record {first}")),
            None if self.chain.is_keyed() && count > 0 => {
                Err(format!("cameleer.audit.key is set, but none of the {count} records is keyed"))
            }
            None => Ok(format!("{count} records, chain intact")),
        }
    }

    fn file(&mut self, path: &Path, is_newest: bool) -> Result<(), String> {
        let unreadable = |error| format!("{}: {error}", path.display());
        let mut reader = BufReader::with_capacity(1 << 16, File::open(path).map_err(unreadable)?);
        let mut line = Vec::new();
        for number in 1u64.. {
            line.clear();
            reader.read_until(b'\n', &mut line).map_err(unreadable)?;
            let is_whole = line.pop_if(|last| *last == b'\n').is_some();
            // A line that is still being written, or was when its process died, is no record.
            if !is_whole && (line.is_empty() || is_newest) {
                break;
            }
            self.record(&line, number == 1)
                .map_err(|fault| format!("{}:{number}: {fault}", path.display()))?;
        }
        Ok(())
    }

    pub fn record(&mut self, line: &[u8], begins_file: bool) -> Result<(), String> {
        let seq = self.head.seq + 1;
        let edited = || format!("record {seq} was edited");
        let link = Link::parse(line).ok_or_else(edited)?;
        link.check_format()?;
        if link.seq > seq {
            let or_file = if begins_file { " (is a file missing?)" } else { "" };
            let missing = records(seq, link.seq - 1);
            return Err(format!("{missing} missing or out of order{or_file}"));
        }
        if link.seq < seq {
            return Err(format!("record {} stands where record {seq} should", link.seq));
        }
        self.chain.check_key(&link)?;
        let lost_its_key = link.key.is_none() && self.keyed_from.is_some();
        if lost_its_key || !self.chain.follows(&self.head, line, &link) {
            return Err(edited());
        }
        if seq == self.stored.seq && link.hash != self.stored.hash {
            return Err(format!("the log was rewritten at or before record {seq}"));
        }
        if link.key.is_some() {
            self.keyed_from.get_or_insert(seq);
        }
        self.head = Head { seq, hash: link.hash };
        Ok(())
    }
}

fn records(first: u64, last: u64) -> String {
    if first == last {
        format!("record {first} is")
    } else {
        format!("records {first} to {last} are")
    }
}
