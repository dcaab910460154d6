//! Scenario files, which become the emitted crate's tests.

mod emit;
mod fields;
mod file;
mod grammar;
mod model;
mod step;
mod stub;
mod subject;

use std::rc::Rc;

pub use grammar::GRAMMAR;

use crate::context::Context;
use crate::ir::Program;
use crate::source::File;
use crate::sql::DataSources;

/// The text of `tests/scenarios.rs`.
pub fn tests(cx: &Context, files: &[Rc<File>], program: &Program, sources: &DataSources) -> String {
    let subject = subject::Subject { cx, program, sources };
    let suites: Vec<_> = files.iter().filter_map(|file| file::read(&subject, file)).collect();
    emit::tests(program, &suites)
}
