//! Unit tests: guards.
