//! Unit tests: data.
