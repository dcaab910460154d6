//! Unit tests: upstream.
