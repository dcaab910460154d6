//! SQL: its parameters, and what the database says of it.

mod budget;
mod checked;
mod columns;
mod ddl;
mod remote;
mod schema;
mod sources;
mod template;
mod token;

pub use checked::Checked;
pub use columns::of_declared;
pub use remote::{Knowledge, queries_file, shared};
use schema::Schema;
pub use sources::DataSources;
pub use template::{Parameter, ParameterValue, Template, split_options};
