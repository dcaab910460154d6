//! The Simple language's operators and functions, where Rust has none that mean the same.
