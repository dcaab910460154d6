//! What outlives a process and is shared with others: the record of each write, open forms,
//! disabled tools, and which processes are alive.

mod driver;
mod presence;
mod record;
mod saved;
mod sqlite;
mod store;
mod switches;
mod token;

pub use driver::{Error, Result, Tables};
pub use presence::Presence;
pub use record::{Form, Parked, Record, State, later, now};
pub use saved::SavedReply;
pub use sqlite::Sqlite;
pub use store::{Store, stored_head};
pub use switches::Switches;
pub use token::{Ids, unguessable};
