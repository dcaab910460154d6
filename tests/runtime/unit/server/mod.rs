//! Unit tests: server.
