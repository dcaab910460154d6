//! Seeded random routes. Their crate must build with no warning, pass Clippy, and give what an
//! interpreter of the same routes gives. `ROUTES_SEED=N` tries others.

mod model;
mod routes;
mod spec;

use cameleer_runtime::scenario::Deployment;
use serde_json::{Value, json};

use super::calls;
use super::folder::Folder;
use crate::support;
use routes::Maker;

const SHARED_ROUTES: usize = 8;
const TOOLS: usize = 60;
const CALLS_PER_TOOL: usize = 8;

#[tokio::test]
async fn compiled_routes_agree_with_an_interpreter() {
    let seed = std::env::var("ROUTES_SEED").map_or(1, |seed| seed.parse().unwrap());
    let mut maker = Maker::new(seed);
    let (mut shared, mut text) = (Vec::new(), String::new());
    let route = |uri: String, steps: Value| {
        format!("- {}\n", json!({"from": {"uri": uri, "steps": steps}}))
    };
    for index in 0..SHARED_ROUTES {
        shared.push(maker.steps(2, index));
        text += &route(format!("direct:r{index}"), spec::steps(&shared[index]));
    }
    for index in 0..TOOLS {
        let (parameters, steps) = (maker.parameters(), maker.tool(SHARED_ROUTES));
        text += &route(
            format!("ai-tool:t{index}?idempotency=never&{}", spec::options(&parameters)),
            spec::steps(&steps),
        );
        for _ in 0..CALLS_PER_TOOL {
            let arguments = maker.arguments(&parameters);
            let result = model::call(&shared, &steps, &arguments);
            text += &format!("#> t{index} {} => {result}\n", Value::Object(arguments));
        }
    }

    let inputs = Folder::with(&[
        ("random.yaml", &text),
        ("random.properties", "cameleer.datasource.d.migrations=d.sql\n"),
        ("d.sql", model::SCHEMA),
    ]);
    let folder = support::generate("random-mcp", &[inputs.path("random.yaml").to_str().unwrap()]);
    // To read after a failure.
    std::fs::write(folder.join("random.yaml"), &text).unwrap();
    calls::check(&Deployment::new(support::compile(&folder, "random-mcp")), &text).await;
    support::lint(&folder);
}
