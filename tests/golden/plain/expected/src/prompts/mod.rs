//! The prompts, one to a file. @generated

pub mod thank;
