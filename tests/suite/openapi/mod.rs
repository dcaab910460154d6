//! Servers generated from OpenAPI, against mocks on loopback.

mod connections;
mod corpus;
mod credentials;
mod discovery;
mod example;
mod fixture;
mod gitea;
mod guards;
mod listing;
mod loading;
pub mod mock;
mod requests;
mod results;
mod schema_suite;
