//! One SQL tool over HTTP on rmcp and rusqlite, with no guards. Its arguments: DATABASE ADDRESS.

use std::sync::{Arc, Mutex, PoisonError};

use rmcp::handler::server::wrapper::Parameters;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ServerHandler, schemars, tool, tool_handler, tool_router};
use rusqlite::Connection;

const ORDER: &str = "select json_object('id', id, 'customer', customer, 'status', status, \
    'total', total, 'items', items, 'created', created, 'address', address) from orders where id = ?1";

#[derive(Clone)]
struct Orders(Arc<Mutex<Connection>>);

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Lookup {
    id: i64,
}

#[tool_router]
impl Orders {
    #[tool(description = "One order.")]
    fn get_order(&self, Parameters(Lookup { id }): Parameters<Lookup>) -> Result<String, String> {
        let connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        connection.query_row(ORDER, [id], |row| row.get(0)).map_err(|error| error.to_string())
    }
}

#[tool_handler]
impl ServerHandler for Orders {}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |place| std::env::args().nth(place).ok_or("usage: bare DATABASE ADDRESS");
    let orders = Orders(Arc::new(Mutex::new(Connection::open(argument(1)?)?)));
    let service = StreamableHttpService::new(
        move || Ok(orders.clone()),
        Arc::new(LocalSessionManager::default()),
        StreamableHttpServerConfig::default().with_json_response(true),
    );
    let listener = tokio::net::TcpListener::bind(argument(2)?).await?;
    Ok(axum::serve(listener, axum::Router::new().nest_service("/mcp", service)).await?)
}
