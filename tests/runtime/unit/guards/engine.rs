//! What no generated server can be made to show: a panic, and callers other than `local`.

use std::sync::Arc;

use serde_json::json;
use tempfile::TempDir;

use crate::runtime::definition::Server;
use crate::runtime::engine::{Engine, Outcome, Request, Resumed};
use crate::runtime::handler::Caller;
use crate::runtime::prelude::*;
use crate::runtime::settings::{Baked, Overrides, Settings};

arguments! { pub struct Args { text: String, } }

async fn run(call: &mut Call, args: Args) -> Result<Reply> {
    if args.text.starts_with("approval-") {
        let by = call.principal().to_owned();
        return call.approve(&args.text, &by).await.map(Reply::text);
    }
    if args.text == "panic after sending" {
        call.mark_irreversible();
    }
    assert!(!args.text.starts_with("panic"), "the cause");
    Ok(Reply::text(format!("ran for {}", call.principal())))
}

fn allows(_: &Call, args: Args) -> Result<bool> {
    assert_ne!(args.text, "panic in authorize");
    Ok(true)
}

fn needs_approval(_: &Call, args: Args) -> Result<bool> {
    assert_ne!(args.text, "panic in approval");
    Ok(args.text == "large")
}

const fn tool(name: &'static str, sends: bool, guards: Guards) -> Tool {
    Tool {
        name,
        title: None,
        description: "",
        tags: &[],
        input_schema: r#"{"properties":{"text":{}}}"#,
        full_schema: None,
        hints: Hints::NONE,
        effects: Effects { sends, ..Effects::NONE },
        guards,
        fingerprint: "",
        handler: handler!(run),
    }
}

static READ: Tool = tool("read", false, Guards {
    allowed_roles: &["ann's", "bob's"],
    rate_limit: Some(RateLimit { calls: 1, period: Duration::from_secs(3600) }),
    ..Guards::DEFAULT
});
static WRITE: Tool = tool("write", true, Guards {
    authorize: Some(predicate!(allows)),
    approval: Approval::When(predicate!(needs_approval)),
    remember_for: Some(Duration::from_secs(3600)),
    ..Guards::DEFAULT
});
static SERVER: Server = Server {
    name: "by-hand",
    version: "0",
    settings: Baked { defaults: &[], fixed: &[], values: &[] },
    systems: &[],
    tools: &[&READ, &WRITE],
    resources: &[],
    prompts: &[],
    resource_tool: None,
    discovery: false,
    redact: &[],
};

fn open() -> (Arc<Engine>, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::load(&SERVER.settings, &[], Overrides::default()).unwrap();
    (Engine::open(&SERVER, settings, folder.path()).unwrap(), folder)
}

fn request<'a>(caller: &str, tool: &'a str, text: &str) -> Request<'a> {
    Request {
        caller: Arc::new(Caller { name: caller.to_owned(), roles: vec![format!("{caller}'s")] }),
        tool,
        arguments: ["text", "handle"].map(|name| (name.to_owned(), json!(text))).into_iter().collect(),
        conversation: None,
        has_forms: false,
        resumed: None,
    }
}

/// Each call is a caller, a tool, its argument and a part of its reply.
async fn expect(engine: &Arc<Engine>, calls: &[(&str, &str, &str, &str)]) {
    for (caller, tool, text, expected) in calls {
        let outcome = engine.call_tool(request(caller, tool, text)).await;
        let Outcome::Reply(reply) = outcome else { panic!("no reply") };
        let said = reply.body.as_str();
        assert!(said.contains(expected) && !said.contains("the cause"), "{caller}, {text}: {said}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_tells_the_client_nothing_and_lets_nothing_through() {
    let (engine, _folder) = open();
    let calls = [
        ("ann", "read", "panic", "Tool read failed (error "),
        ("ann", "write", "panic", "Tool write failed (error "),
        ("ann", "write", "panic after sending", "may have happened"),
        ("ann", "write", "panic in authorize", "not allowed"),
        ("ann", "write", "panic in approval", "waiting for approval"),
        ("ann", "write", "calm", "ran for ann"),
    ];
    expect(&engine, &calls).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn callers_share_no_role_limit_result_handle_or_form() {
    let (engine, _folder) = open();
    let calls = [
        ("eve", "read", "a", "not allowed"),
        ("ann", "read", "a", "ran for ann"),
        ("ann", "read", "a", "Rate limit reached"),
        ("bob", "read", "a", "ran for bob"),
        ("ann", "write", "a", "ran for ann"),
        ("bob", "write", "a", "ran for bob"),
        ("ann", "write", "large", "waiting for approval"),
    ];
    expect(&engine, &calls).await;
    let handle = &engine.approvals().await.unwrap()[0].handle;
    let calls = [
        ("ann", "write", handle.as_str(), "No one may approve their own call"),
        ("bob", "approval_status", handle, "no call with that handle"),
        ("bob", "write", handle, "approved by bob"),
        ("ann", "approval_status", handle, "ran for ann"),
    ];
    expect(&engine, &calls).await;

    let asked = engine.call_tool(Request { has_forms: true, ..request("bob", "write", "large") });
    let Outcome::Ask { state, .. } = asked.await else { panic!("no form") };
    let resumed = Some(Resumed { state, answer: Some(json!({ "action": "accept" })) });
    let stolen = Request { has_forms: true, resumed, ..request("eve", "write", "large") };
    assert!(matches!(engine.call_tool(stolen).await, Outcome::Invalid(_)));
}
