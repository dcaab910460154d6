//! What a server does with its migrations when it starts.

use serde_json::json;

use super::bank::{Bank, together};
use super::server::{Engine, PASSWORD};

on_both!(replicas_that_start_together_migrate_once, a_start_that_cannot_work_says_why);

async fn replicas_that_start_together_migrate_once(bank: Bank) {
    for client in together((0..6).map(|_| bank.client())).await {
        assert_eq!(bank.call(&client, "balance", json!({"account": 2})).await.text(), "100");
    }
    assert_eq!(bank.number("select count(*) from entries"), 1.0);
    assert_eq!(
        bank.server.query("select name, format from cameleer_migrations order by position"),
        json!([{"name": "1_tables.sql", "format": 1}, {"name": "2_data.sql", "format": 1}])
    );
    let checked = bank.deployment.run(&["check"]).await;
    let line = format!(":{}/app: all ", bank.server.port);
    assert!(checked.stdout.contains(&line), "{checked:?}");
    bank.server.query("alter table accounts rename column owner to holder");
    let checked = bank.deployment.run(&["check"]).await;
    assert!(!checked.stdout.contains(&line) && checked.stdout.contains("owner"), "{checked:?}");
}

async fn a_start_that_cannot_work_says_why(mut bank: Bank) {
    let refusal = async |bank: &Bank, expected: &str| {
        let finished = bank.deployment.run(&["stdio"]).await;
        assert_eq!(finished.code, Some(1), "{finished:?}");
        assert!(finished.stderr.contains(expected), "{finished:?}");
        assert!(!finished.stderr.contains(&PASSWORD[..6]), "{finished:?}");
    };
    bank.server.query("create table samples (clash integer)");
    refusal(&bank, "migration 1_tables.sql failed").await;
    bank.server.query("drop table samples");
    if bank.server.engine == Engine::MariaDb {
        refusal(&bank, "migration 1_tables.sql was begun and never finished").await;
        bank.server.query("drop table accounts, entries; delete from cameleer_migrations");
    }
    drop(bank.client().await);

    bank.server.query("update cameleer_migrations set sha256 = 'other' where position = 2");
    refusal(&bank, "migration 2_data.sql has changed since it was applied").await;
    bank.server.query("update cameleer_migrations set format = 2");
    refusal(&bank, "has format 2, and this server knows only 1").await;

    let url = bank.server.url("app");
    bank.use_url(&url.replace("%40x", "wrong"));
    refusal(&bank, "cannot connect").await;
    bank.use_url(&format!("{url}?sslmod=require"));
    refusal(&bank, "takes no options but").await;
}
