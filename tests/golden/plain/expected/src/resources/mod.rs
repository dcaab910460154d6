//! The resources, one to a file. @generated

pub mod page;
