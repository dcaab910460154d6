//! Each process holds an advisory lock for as long as its session lasts.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::link::Link;
use crate::runtime::state::{Presence, Result, unguessable};

/// Held by all who run approved calls. Each schema has its own servers.
const SERVE: &str =
    "select pg_advisory_lock_shared(hashtextextended('cameleer servers ' || current_schema(), 0));";
const NONE_SERVES: &str = "select 'free' where \
    pg_try_advisory_xact_lock(hashtextextended('cameleer servers ' || current_schema(), 0))";

pub struct Session {
    name: String,
    link: Mutex<Link>,
    is_serving: AtomicBool,
}

impl Session {
    pub fn announce(mut link: Link) -> Result<Self> {
        // Only letters. Shared, since an earlier session of this process may linger.
        let name = unguessable();
        link.greet_with(&format!("select pg_advisory_lock_shared(hashtextextended('{name}', 0));"));
        link.script("select")?;
        Ok(Self { name, link: Mutex::new(link), is_serving: AtomicBool::new(false) })
    }

    fn link(&self) -> MutexGuard<'_, Link> {
        self.link.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Presence for Session {
    fn name(&self) -> &str {
        &self.name
    }

    /// Two who ask at once may each take the other for the holder, and learn better next time.
    fn is_alive(&self, name: &str) -> bool {
        let is_free = "select 'free' where pg_try_advisory_xact_lock(hashtextextended($1, 0))";
        name == self.name || !self.link().query(is_free, &[name]).is_ok_and(|rows| !rows.is_empty())
    }

    /// After an outage this connects again, and so takes the locks again.
    fn serve(&self) -> Result<()> {
        let mut link = self.link();
        if self.is_serving.swap(true, Ordering::Relaxed) {
            return link.script("select");
        }
        link.greet_with(SERVE);
        link.script(SERVE)
    }

    fn is_served(&self) -> bool {
        self.link().query(NONE_SERVES, &[]).is_ok_and(|rows| rows.is_empty())
    }
}
