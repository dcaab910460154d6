//! HTTP steps in routes.
