//! The drivers for database servers.
