//! Disabled tools: an empty file each, so that the switch works when the database does not.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io};

/// How long a process trusts what it last saw.
const LEASE: Duration = Duration::from_millis(50);

pub struct Switches {
    folder: PathBuf,
    seen: Mutex<(Option<Instant>, Vec<String>)>,
}

impl Switches {
    pub fn new(state_dir: &Path) -> Self {
        Self { folder: state_dir.join("disabled"), seen: Mutex::default() }
    }

    pub fn is_disabled(&self, tool: &str, now: Instant) -> bool {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let (until, disabled) = &mut *seen;
        if until.is_none_or(|until| until <= now) {
            // If the folder cannot be read, what was disabled stays so.
            if let Ok(current) = self.read() {
                *disabled = current;
            }
            *until = Some(now + LEASE);
        }
        disabled.iter().any(|name| name == tool)
    }

    /// When this returns, every process follows it.
    pub fn set(&self, tool: &str, disabled: bool) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let path = self.folder.join(format!("{tool}.off"));
        if disabled {
            fs::File::create(path)?.sync_all()?;
        } else if path.exists() {
            fs::remove_file(path)?;
        }
        std::thread::sleep(LEASE);
        Ok(())
    }

    fn read(&self) -> io::Result<Vec<String>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut disabled = Vec::new();
        for entry in entries {
            let name = entry?.file_name();
            disabled.extend(name.to_string_lossy().strip_suffix(".off").map(str::to_owned));
        }
        Ok(disabled)
    }
}
