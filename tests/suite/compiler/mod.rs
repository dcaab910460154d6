//! The compiler: what it writes, what it refuses, and how it treats the output folder.

mod calls;
mod golden;
mod inputs;
mod manual;
mod ownership;
mod parsers;
mod random;
mod reference;

use crate::support::folder;
