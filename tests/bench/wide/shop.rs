//! Every tool, resource and prompt of the shop, on a database with a history.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::Connection;
use serde_json::json;

use super::requests::{ALL, Request};
use super::server::Server;
use super::{MICROS, SCALES, heading, require, row};
use crate::support::Result;

/// At the usual size. With them come 2,000 customers, 1,000 tickets and 200 products.
pub const ORDERS: u64 = 5000;
/// `history.sql` has a hundred orders for the writes to use up.
const ROUNDS: u64 = 61;

pub async fn run(binary: &Path) -> Result<()> {
    let mut shops = [open(binary, SCALES[0]).await?, open(binary, SCALES[1]).await?];
    require_all_are_timed(&mut shops[0]).await?;
    heading("The shop, µs a call", ["5,000 orders", "50,000 orders"]);
    for Request { method, name, note, arguments, right } in ALL {
        let label = if note.is_empty() { format!("`{name}`") } else { format!("`{name}`, {note}") };
        row(&label, MICROS, ROUNDS, &mut shops, async |shop, round| {
            let params = match arguments(round) {
                uri if uri.is_string() => json!({"uri": uri}),
                arguments => json!({"name": name, "arguments": arguments}),
            };
            shop.request(method, params).await?.expect(&right(round, shop.scale))
        })
        .await?;
    }
    Ok(())
}

async fn open(binary: &Path, scale: u64) -> Result<Server> {
    let mut shop = Server::start(binary, scale, &[]).await?;
    shop.client.has_forms = true;
    Connection::open(shop.state.path().join("databases/acme.db"))?.execute_batch(&format!(
        "create temp table n as
             with recursive n (i) as (select 0 union all select i + 1 from n limit {})
             select i from n;
         begin; {} commit; pragma wal_checkpoint(truncate)",
        ORDERS * scale,
        include_str!("history.sql")
    ))?;
    Ok(shop)
}

async fn require_all_are_timed(shop: &mut Server) -> Result<()> {
    let mut listed = BTreeSet::new();
    for (method, key) in [
        ("tools/list", "tools"),
        ("resources/list", "resources"),
        ("resources/templates/list", "resourceTemplates"),
        ("prompts/list", "prompts"),
    ] {
        let list = shop.client.request(method, json!({})).await?;
        let names = list[key].as_array().into_iter().flatten();
        listed.extend(names.filter_map(|entry| entry["name"].as_str()).map(str::to_owned));
    }
    // That one is timed with the other work on waiting calls.
    let timed = ALL.iter().map(|request| request.name).chain(["approval_status"]);
    let timed = timed.map(str::to_owned).collect();
    let odd: Vec<_> = listed.symmetric_difference(&timed).collect();
    require(odd.is_empty(), &format!("the shop and the benchmark to agree on {odd:?}"))
}
