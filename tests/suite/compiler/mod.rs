//! End-to-end tests: compiler.
