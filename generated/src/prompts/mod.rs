//! The prompts, one to a file. @generated

pub mod draft_apology;
pub mod weekly_ops_summary;
