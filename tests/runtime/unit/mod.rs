mod data;
mod databases;
mod guards;
mod server;
mod sqlite;
mod upstream;
