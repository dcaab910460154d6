//! SQLite data sources.
