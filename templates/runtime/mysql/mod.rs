//! MySQL and MariaDB data sources.
