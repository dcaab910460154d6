//! Search, describe and call tools, for servers with too many tools to list.
