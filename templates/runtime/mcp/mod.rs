//! The Model Context Protocol, over stdio and Streamable HTTP.
