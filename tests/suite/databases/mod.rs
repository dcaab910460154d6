//! PostgreSQL and MariaDB, through the real binary.
