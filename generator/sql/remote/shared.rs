//! Runtime files whose rules `prepare` must apply too.

#[path = "../../../templates/runtime/remote_sql/ledger.rs"]
pub mod ledger;
#[path = "../../../templates/runtime/data/migration.rs"]
pub mod migration;
#[path = "../../../templates/runtime/mysql/types.rs"]
pub mod mysql;
#[path = "../../../templates/runtime/postgres/types.rs"]
pub mod postgres;
#[path = "../../../templates/runtime/remote_sql/script.rs"]
pub mod script;
#[path = "../../../templates/runtime/remote_sql/url.rs"]
pub mod url;
