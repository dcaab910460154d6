//! The front end for OpenAPI descriptions.
