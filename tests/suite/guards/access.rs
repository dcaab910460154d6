//! Who may call what, and how often.

use rmcp::ServiceError;

use super::*;

#[tokio::test]
async fn what_tags_do_not_expose_is_neither_listed_nor_called() {
    let till = till().prop("camel.server.mcp-tags", "front");
    let (_server, client) = serve(&till).await;
    let names = client.tool_names().await.unwrap();
    assert!(names.contains(&"echo".to_owned()) && !names.contains(&"count_entries".to_owned()));
    match client.try_call("count_entries", json!({})).await {
        Err(ServiceError::McpError(error)) => assert_eq!(error.code.0, -32602),
        other => panic!("{other:?}"),
    }
    assert!(client.read("note://a/view").await.is_err());
    assert_eq!(audited(&till, json!({ "decision": "unknown-tool" })).len(), 1);
}

#[tokio::test]
async fn every_faulty_argument_is_named_and_none_is_echoed() {
    let shop = shop();
    let (_server, client) = serve(&shop).await;
    let faulty = json!({ "customerId": "planted", "priority": "planted" });
    let outcome = client.call("create_support_ticket", faulty).await;
    for fault in ["/subject: is required", "/customerId: ", "/priority: must be one of [\"urgent\""]
    {
        assert_refused(&outcome, fault);
    }
    assert!(!outcome.text().contains("planted"));

    let too_large = json!({ "customerId": u64::MAX, "amount": 1, "reason": "a" });
    assert_refused(&client.call("issue_store_credit", too_large).await, "customerId");
    assert!(waiting(&shop).await.is_empty());
}

#[tokio::test]
async fn rules_and_roles_refuse_before_anything_runs() {
    let till = till();
    let (_server, client) = serve(&till).await;
    assert_refused(&client.call("add_own", json!({ "text": "bob" })).await, "not allowed");
    assert_refused(&client.call("add_as_admin", json!({ "text": "a" })).await, "not allowed");
    assert!(!client.tool_names().await.unwrap().contains(&"add_as_admin".to_owned()));
    assert_eq!(client.call("add_own", json!({ "text": "local" })).await.text(), "Entry 1");
    assert_eq!(audited(&till, json!({ "decision": "forbidden" })).len(), 2);
}

#[tokio::test]
async fn rate_limits_hold_for_one_tool_and_for_all() {
    let till = till().prop("cameleer.limits.rate", "5");
    let (_server, client) = serve(&till).await;
    for _ in 0..3 {
        assert_eq!(client.call("count_entries", json!({})).await.text(), "0");
    }
    assert_refused(&client.call("count_entries", json!({})).await, "3 calls in 60s (this tool's");
    client.read("note://a/view").await.unwrap();
    assert_refused(&client.call("add", json!({ "text": "a" })).await, "cameleer.limits.rate");
    assert!(client.read("note://a/view").await.is_err());
}

#[tokio::test]
async fn disabling_takes_effect_in_a_running_server_and_outlives_it() {
    let till = till();
    let (mut server, client) = serve(&till).await;
    let echo = async |client: &Client| client.call("echo", json!({ "text": "a" })).await;
    for _ in 0..3 {
        command(&till, &["tool", "enable", "echo"]).await;
        assert!(!echo(&client).await.is_error);
        command(&till, &["tool", "disable", "echo"]).await;
        assert_refused(&echo(&client).await, "disabled");
    }
    server.kill().await;
    let (_server, client) = serve(&till).await;
    assert_refused(&echo(&client).await, "disabled");
    assert_has(&failing(&till, &["tool", "disable", "../echo"]).await, "no tool named");
    assert_eq!(audited(&till, json!({ "event": "switch" })).len(), 6);
}
