//! The shop's own scenarios, on PostgreSQL.

use serde_json::json;

use super::prepare::assert_prepares_as_committed;
use super::server::{Engine, Server};
use crate::support;

fn read(path: &str) -> String {
    std::fs::read_to_string(support::root().join("specs").join(path)).unwrap()
}

#[test]
fn both_shops_have_the_same_data_and_settings() {
    let data = "migrations/002_sample_data.sql";
    assert_eq!(read(&format!("shop-{data}")), read(&format!("shop-postgres-{data}")));
    let settings = |name| {
        let is_shared = |line: &&str| !line.starts_with('#') && !line.contains(".datasource.");
        read(name).lines().filter(is_shared).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(settings("shop.properties"), settings("shop-postgres.properties"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_shop_passes_its_scenarios_on_postgres() {
    let server = Server::new(Engine::Postgres);
    let url = server.url("app");
    assert_prepares_as_committed(
        "specs/shop-postgres",
        &["specs/shop.yaml".to_owned()],
        &[("DATABASE_URL", &url)],
    );

    let arguments = ["specs/shop.yaml", "--properties", "specs/shop-postgres.properties"];
    let folder = support::generate("shop-on-postgres", &arguments);
    let test = || {
        let mut cargo = support::cargo(&folder);
        cargo.args(["test", "--locked", "--quiet"]).env("DATABASE_URL", &url);
        cargo.env("CAMELEER_DATASOURCE_ACME_URL", &url).env_remove("CAMELEER_SCRATCH_POSTGRES_URL");
        cargo
    };
    let unnamed = test().output().unwrap();
    let said = String::from_utf8_lossy(&unnamed.stdout);
    assert!(
        !unnamed.status.success() && said.contains("set CAMELEER_SCRATCH_POSTGRES_URL"),
        "{unnamed:?}"
    );

    let output =
        support::succeed(test().env("CAMELEER_SCRATCH_POSTGRES_URL", server.url("postgres")));
    let scenarios = std::fs::read_to_string(folder.join("tests/scenarios.rs")).unwrap();
    let passed = format!("{} passed; 0 failed; 0 ignored", scenarios.matches("#[test]").count());
    assert!(String::from_utf8_lossy(&output.stdout).contains(&passed), "{output:?}");
    let left = "select datname from pg_database where datname like 'cameleer%' \
                union all select tablename from pg_tables where schemaname = 'public'";
    assert_eq!(server.query(left), json!([]));
}
