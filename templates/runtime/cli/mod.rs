//! The command line of a generated server.
