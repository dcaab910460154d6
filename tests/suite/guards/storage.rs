//! A full disk and locked databases.

use super::*;

#[tokio::test]
async fn a_locked_state_store_stops_writes_but_neither_reads_nor_the_off_switch() {
    let till = till();
    let (_server, client) = serve(&till).await;
    let lock = Connection::open(till.state_dir().join("state.db")).unwrap();
    lock.execute_batch("begin immediate").unwrap();
    let calls = (0..8).map(|n| (client.clone(), json!({ "text": format!("{n}") })));
    let disable = command(&till, &["tool", "disable", "echo"]);
    for outcome in tokio::join!(at_once("add", calls), disable).0 {
        assert_refused(&outcome, "the state store is locked by another process. It did not run");
    }
    assert_eq!(client.call("count_entries", json!({})).await.text(), "0");
    assert_refused(&client.call("echo", json!({ "text": "a" })).await, "disabled");
    drop(lock);
    assert_eq!(client.call("add", json!({ "text": "0" })).await.text(), "Entry 1");
}

#[tokio::test]
async fn a_write_that_committed_is_a_success_even_if_its_record_must_wait() {
    let till = till();
    let (server, client) = serve(&till).await;
    let data = database(&till);
    data.execute_batch("begin immediate").unwrap();
    let store = Connection::open(till.state_dir().join("state.db")).unwrap();
    let swap_locks = async {
        eventually("it begins", async || audited(&till, json!({ "event": "intent" })).len() == 1)
            .await;
        store.execute_batch("begin immediate").unwrap();
        drop(data);
    };
    let (outcome, ()) = tokio::join!(client.call("add", json!({ "text": "a" })), swap_locks);
    assert_eq!(outcome.text(), "Entry 1");
    server.logged("is not stored yet").await;
    drop(store);
    assert_eq!(client.call("add", json!({ "text": "a" })).await.texts[0], "Entry 1");
    assert_eq!(audited(&till, json!({ "outcome": "ok" })).len(), 1);
}

#[tokio::test]
async fn a_locked_database_loses_neither_a_retry_nor_an_approval() {
    let till = till().prop("camel.server.mcp-tool-timeout", "2s");
    let (_server, client) = serve(&till).await;
    let handle = handle_in(&client.call("pay", payment("approved")).await);
    let lock = database(&till);
    lock.execute_batch("begin immediate").unwrap();
    assert_refused(&client.call("add", json!({ "text": "a" })).await, "locked");
    assert_has(&failing(&till, &["tool", "approve", &handle, "--by", "jo"]).await, "unavailable");
    drop(lock);
    eventually("the approved call runs", async || count(&till, "entries") == 1).await;
    assert_eq!(client.call("add", json!({ "text": "a" })).await.text(), "Entry 2");
}

#[cfg(unix)]
#[tokio::test]
async fn stored_arguments_are_private_even_in_a_folder_that_is_not() {
    use std::os::unix::fs::PermissionsExt;
    let till = till();
    std::fs::create_dir(till.state_dir()).unwrap();
    let _serving = serve(&till).await;
    for name in ["state.db", "state.db-wal", "audit"] {
        let mode = std::fs::metadata(till.state_dir().join(name)).unwrap().permissions().mode();
        assert_eq!(mode & 0o077, 0, "{name}");
    }
}

/// A limit on the size of files stands in for a full disk. As it rises, the point of failure moves
/// through the start, the claim, the intent, the commit and the outcome.
#[cfg(unix)]
#[tokio::test]
async fn a_full_disk_is_a_clear_error_and_loses_nothing() {
    let shop = shop();
    let (mut confirmed, mut refused) = (0, 0);
    command(&shop, &["tool", "call", "list_tickets"]).await;
    for blocks in (0..400).step_by(12) {
        let subject = format!("at {blocks}");
        let mut arguments = ticket(&subject);
        arguments["description"] = "x".repeat(3000).into();
        let call = ["tool", "call", "create_support_ticket", &arguments.to_string()];
        let mut limited = tokio::process::Command::new("sh");
        limited.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$@\""), "sh"]);
        limited.arg(support::shop()).arg("--state-dir").arg(shop.state_dir()).args(call);
        let output = limited.output().await.unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();

        let rows = || count(&shop, &format!("tickets where subject = '{subject}'"));
        assert_eq!(rows(), i64::from(output.status.success()), "{said}");
        if output.status.success() {
            confirmed += 1;
        } else {
            assert_has(&said, "disk");
            refused += 1;
        }
        let retried = shop.run(&call).await;
        let is_unknown = retried.stdout.contains("may have happened");
        assert!(rows() == 1 || (rows() == 0 && is_unknown), "{said}\n{retried:?}");
    }
    assert!(confirmed > 0 && refused > 0, "{confirmed} confirmed, {refused} refused");
    command(&shop, &["audit", "verify"]).await;
}
