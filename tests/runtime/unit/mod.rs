mod data;
mod guards;
mod server;
mod sqlite;
mod upstream;
