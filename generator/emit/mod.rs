//! The back end: the program as the files of a crate.

pub mod layout;
pub mod literal;
pub mod names;
pub mod request;
