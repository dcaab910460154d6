//! Which processes are alive. Each holds a lock on a file, which the system frees when it dies.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

const SERVERS: &str = "servers";

pub struct Presence {
    name: String,
    folder: PathBuf,
    _own: File,
    servers: File,
}

impl Presence {
    pub fn announce(state_dir: &Path) -> io::Result<Self> {
        let folder = state_dir.join("processes");
        fs::create_dir_all(&folder)?;
        let servers = File::create(folder.join(SERVERS))?;
        let name = super::unguessable();
        // Under a hidden name until it is locked, so that `forget_dead` cannot take it for dead.
        let hidden = folder.join(format!(".{name}"));
        let own = File::create(&hidden)?;
        own.lock()?;
        fs::rename(hidden, folder.join(&name))?;
        Ok(Self { name, folder, _own: own, servers })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// In doubt a process counts as alive, and its calls are left to it.
    pub fn is_alive(&self, name: &str) -> bool {
        name == self.name
            || match File::open(self.folder.join(name)) {
                Ok(file) => file.try_lock_shared().is_err(),
                Err(error) => error.kind() != io::ErrorKind::NotFound,
            }
    }

    pub fn forget_dead(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if name != SERVERS && !name.starts_with('.') && !self.is_alive(&name) {
                // Another process may have been quicker.
                let _ = fs::remove_file(self.folder.join(name));
            }
        }
        Ok(())
    }

    /// Says that this process runs approved calls.
    pub fn serve(&self) -> io::Result<()> {
        self.servers.lock_shared()
    }

    pub fn is_served(&self) -> bool {
        File::open(self.folder.join(SERVERS)).is_ok_and(|file| file.try_lock().is_err())
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        // If it stays, `forget_dead` removes it.
        let _ = fs::remove_file(self.folder.join(&self.name));
    }
}
