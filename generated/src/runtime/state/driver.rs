//! What the store needs of a database. No rule about approvals or duplicates lives behind it.

use std::{fmt, io};

use super::{Form, Record};

pub type Result<T> = std::result::Result<T, Error>;

/// Of each kind, in one transaction.
pub const PRUNED_AT_ONCE: usize = 1000;

pub fn check_format(found: i64, known: i64) -> Result<()> {
    if found > known {
        return Err(Error::Other(format!(
            "the state store has format {found}, and this server knows only {known}: use a newer one"
        )));
    }
    Ok(())
}

#[derive(Clone, Debug)]
pub enum Error {
    Locked,
    Full,
    Unreachable(String),
    Other(String),
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Locked => write!(formatter, "the state store is locked by another process"),
            Self::Full => write!(formatter, "the disk that holds the state is full"),
            Self::Unreachable(cause) => {
                write!(formatter, "the state store cannot be reached: {cause}")
            }
            Self::Other(cause) => write!(formatter, "{cause}"),
        }
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
        match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => Self::Full,
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Other(format!("the state store holds something unreadable: {error}"))
    }
}

/// One connection. Its calls block.
pub trait Driver: Tables + Send {
    /// Until the commit, no other connection changes anything.
    fn begin(&self) -> Result<()>;

    fn has_changes(&self) -> bool;

    /// Durable when it returns.
    fn commit(&self) -> Result<()>;

    fn roll_back(&self);

    /// Leaves no copy of what was erased in the database's files, if that can be done now.
    fn scrub(&self) -> Result<bool>;
}

pub trait Tables {
    fn by_id(&self, id: &str) -> Result<Option<Record>>;

    fn by_key(&self, key: &str) -> Result<Option<Record>>;

    /// Replaces the record with this id.
    fn put(&self, record: &Record) -> Result<()>;

    fn remove(&self, id: &str) -> Result<()>;

    /// The oldest, after the first `skip`. Those that have just expired may be among them.
    fn waiting(&self, skip: usize, count: usize) -> Result<Vec<Record>>;

    /// Parked calls that no longer wait: those that have not ended, then the latest that have.
    fn decided(&self, count: usize) -> Result<Vec<Record>> {
        let mut decided = self.latest("active", usize::MAX)?;
        decided.retain(|record| record.parked.is_some());
        decided.extend(self.latest("decided", count)?);
        decided.truncate(count);
        Ok(decided)
    }

    /// Those in a stage of `Record::schedule` that are due last.
    fn latest(&self, stage: &str, count: usize) -> Result<Vec<Record>>;

    fn count_waiting(&self) -> Result<u64>;

    /// Those in a stage that need attention by `now`, longest due first, after the first `skip`.
    fn due(&self, stage: &str, now: i64, skip: usize, count: usize) -> Result<Vec<Record>>;

    fn form(&self, token: &str) -> Result<Option<Form>>;

    fn put_form(&self, token: &str, form: &Form) -> Result<()>;

    fn remove_form(&self, token: &str) -> Result<()>;

    /// Removes some of the ended records and forms that have expired. Says whether more are left.
    fn prune(&self, now: i64) -> Result<bool>;

    fn fact(&self, name: &str) -> Result<Option<String>>;

    fn set_fact(&self, name: &str, value: &str) -> Result<()>;
}
