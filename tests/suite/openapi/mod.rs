//! End-to-end tests: openapi.
