//! Handlers that make an HTTP request, and the APIs that they reach.
