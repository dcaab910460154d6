//! Unit tests: sqlite.
