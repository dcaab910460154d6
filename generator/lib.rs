//! Compiles tool specs into a standalone MCP server crate.

pub mod config;
pub mod context;
pub mod diagnostic;
pub mod draft;
pub mod emit;
pub mod ir;
pub mod openapi;
pub mod scenario;
pub mod shared;
pub mod source;
pub mod yaml;
