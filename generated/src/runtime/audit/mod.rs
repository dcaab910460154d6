//! The audit log: one hash chain of JSON lines, in files that several processes may share.

mod chain;
mod entry;
mod files;
mod verify;
mod writer;

pub use chain::{Chain, Head, hex};
pub use entry::Entry;
pub use files::{folder, tail};
pub use verify::{Walk, verify};
pub use writer::Log;
