//! End-to-end tests: guards.
