//! Runs scenarios against a server binary, through an MCP client.
