//! PostgreSQL data sources.
