//! No route can be made to panic, so this tool is written by hand.

use std::sync::Arc;

use serde_json::json;

use crate::runtime::definition::Server;
use crate::runtime::engine::{Engine, Outcome, Request};
use crate::runtime::handler::Caller;
use crate::runtime::prelude::*;
use crate::runtime::settings::{Baked, Overrides, Settings};

arguments! { pub struct Args { panics: String, } }

async fn run(call: &mut Call, args: Args) -> Result<Reply> {
    if args.panics == "after sending" {
        call.mark_irreversible();
    }
    assert!(args.panics.is_empty(), "the cause");
    Ok(Reply::text("fine"))
}

fn allows(_: &Call, args: Args) -> Result<bool> {
    assert_ne!(args.panics, "in authorize");
    Ok(true)
}

fn needs_approval(_: &Call, args: Args) -> Result<bool> {
    assert_ne!(args.panics, "in approval");
    Ok(false)
}

const fn tool(name: &'static str, sends: bool) -> Tool {
    Tool {
        name,
        title: None,
        description: "",
        tags: &[],
        input_schema: r#"{"properties":{"panics":{}}}"#,
        full_schema: None,
        hints: Hints::NONE,
        effects: Effects { sends, ..Effects::NONE },
        guards: Guards {
            authorize: Some(predicate!(allows)),
            approval: Approval::When(predicate!(needs_approval)),
            ..Guards::DEFAULT
        },
        fingerprint: "",
        handler: handler!(run),
    }
}

static READ: Tool = tool("read", false);
static WRITE: Tool = tool("write", true);
static SERVER: Server = Server {
    name: "panics",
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

#[tokio::test(flavor = "multi_thread")]
async fn a_panic_tells_the_client_nothing_and_lets_nothing_through() {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::load(&SERVER.settings, &[], Overrides::default()).unwrap();
    let engine = Engine::open(&SERVER, settings, folder.path()).unwrap();
    let cases = [
        ("read", "at once", "Tool read failed (error "),
        ("write", "at once", "Tool write failed (error "),
        ("write", "after sending", "may have happened"),
        ("write", "in authorize", "not allowed"),
        ("write", "in approval", "waiting for approval"),
        ("write", "", "fine"),
    ];
    for (tool, panics, expected) in cases {
        let request = Request {
            caller: Arc::new(Caller::local()),
            tool,
            arguments: [("panics".to_owned(), json!(panics))].into_iter().collect(),
            conversation: None,
            has_forms: false,
            resumed: None,
        };
        let Outcome::Reply(reply) = engine.call_tool(request).await else { panic!("no reply") };
        let text = reply.body.as_str();
        assert!(text.contains(expected) && !text.contains("the cause"), "{text}");
    }
}
