//! The routes that others call, one to a file. @generated

pub mod begin_note;
pub mod enclose;
pub mod gro_e;
pub mod maybe_end;
pub mod name_item;
pub mod self_value;
pub mod serde_json_2;
pub mod wrap;
