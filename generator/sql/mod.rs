//! SQL: its parameters, and what the database says of it.

mod columns;
mod ddl;
mod schema;
mod sources;
mod template;
mod token;

pub use schema::{Checked, Schema};
pub use sources::DataSources;
pub use template::{Parameter, ParameterValue, Template, split_options};
