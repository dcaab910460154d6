//! The code that emitted crates receive, mounted here so that it is compiled like any other.

#[path = "../../templates/runtime/mod.rs"]
pub mod runtime;
#[path = "../../templates/scenario/mod.rs"]
pub mod scenario;

#[cfg(test)]
mod unit;
