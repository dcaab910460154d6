//! The tools, one to a file. @generated

pub mod greet;
