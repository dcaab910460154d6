//! Writes that share a commit must end as each would have alone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use serde_json::json;
use tokio::task::JoinSet;

use super::{LONG, NOTES, TempDir, file};
use crate::runtime::definition::Server;
use crate::runtime::engine::{Engine, Outcome, Request};
use crate::runtime::handler::Caller;
use crate::runtime::prelude::*;
use crate::runtime::settings::{Baked, Overrides, Settings};

/// Each kind of call, whether its note is to be kept, and how its answer begins.
const KINDS: [(&str, bool, &str); 7] = [
    ("keep", true, "saw 0"),
    ("slow", true, "saw 0"),
    ("refuse", false, "saw 0"),
    ("undo", false, "saw 0"),
    ("dangle", false, "The database notes refused the change"),
    ("abort", false, "Tool add failed"),
    ("panic", false, "Tool add failed"),
];

/// Counts the notes that no commit will keep.
const DOOMED: &str = "select count(*) from notes where body != ?1 \
    and body not like 'keep%' and body not like 'slow%' and id > 2";
const SLOW: &str = "with recursive n(i) as (select 1 union all select i + 1 from n limit 300000) \
    update notes set body = 'first' where id = (select min(i) from n)";

/// How often each kind has run in a transaction that another began.
static JOINED: Mutex<BTreeMap<String, usize>> = Mutex::new(BTreeMap::new());

arguments! { pub struct Args { kind: String, note: String, } }

async fn add(call: &mut Call, Args { kind, note }: Args) -> Result<Reply> {
    NOTES.execute(call, "insert into notes (body) values (?1)", &[&note])?;
    *JOINED.lock().unwrap().entry(kind.clone()).or_default() +=
        usize::from(call.is_unfounded(None));
    let seen = format!("saw {}", NOTES.value::<i64>(call, DOOMED, &[&note])?.unwrap());
    match kind.as_str() {
        "refuse" => return Ok(Reply::refusal(seen)),
        "undo" => call.roll_back(),
        "slow" => _ = NOTES.execute(call, SLOW, &[])?,
        "dangle" => _ = NOTES.execute(call, "insert into links values (-1)", &[])?,
        "abort" => _ = NOTES.execute(call, "insert or rollback into notes (id) values (1)", &[])?,
        "panic" => panic!("on purpose"),
        _ => {}
    }
    Ok(Reply::text(seen))
}

static SERVER: Server = Server {
    name: "groups",
    version: "0",
    settings: Baked { defaults: &[], fixed: &[], values: &[] },
    systems: &[&NOTES],
    tools: &[&Tool {
        name: "add",
        title: None,
        description: "",
        tags: &[],
        input_schema: r#"{"properties":{"kind":{},"note":{}}}"#,
        full_schema: None,
        output_schema: None,
        hints: Hints::NONE,
        effects: Effects { reaches: &[&NOTES], writes: Some(&NOTES), ..Effects::NONE },
        guards: Guards { timeout: Some(LONG), ..Guards::DEFAULT },
        fingerprint: "",
        handler: handler!(add),
    }],
    resources: &[],
    prompts: &[],
    resource_tool: None,
    discovery: false,
    shared_state: None,
    redact: &[],
};

async fn answer(engine: std::sync::Arc<Engine>, kind: &str, note: &str) -> String {
    let request = Request {
        caller: Caller::local().into(),
        tool: "add",
        arguments: json!({"kind": kind, "note": note}).as_object().unwrap().clone(),
        conversation: None,
        has_forms: false,
        resumed: None,
        progress: None,
        traceparent: None,
    };
    let Outcome::Reply(reply) = engine.call_tool(request).await else { panic!("no reply") };
    reply.body.as_str().to_owned()
}

#[tokio::test(flavor = "multi_thread")]
async fn no_call_keeps_loses_or_sees_work_through_anothers_fault() {
    let (folder, mut overrides) = (TempDir::new().unwrap(), Overrides::default());
    overrides.add_prop("cameleer.limits.rate", "0");
    let settings = Settings::load(&SERVER.settings, &["notes"], overrides).unwrap();
    let engine = Engine::open(&SERVER, settings, folder.path()).unwrap();
    let (mut random, mut kept) = (fastrand::Rng::with_seed(7), BTreeSet::new());

    for round in 0.. {
        let joined = JOINED.lock().unwrap().clone();
        let lacks = |kind: &str| joined.get(kind).is_none_or(|times| *times < 3);
        if !KINDS.iter().any(|(kind, ..)| lacks(kind)) {
            break;
        }
        assert!(round < 500, "not every kind of call has shared a transaction: {joined:?}");
        let mut calls = JoinSet::new();
        for number in 0..32 {
            // Mostly quick calls that commit, since only those hand a transaction on.
            let drawn = KINDS.get(random.usize(..3 * KINDS.len()));
            let (kind, is_kept, beginning) = *drawn.filter(|it| lacks(it.0)).unwrap_or(&KINDS[0]);
            let (engine, note) = (engine.clone(), format!("{kind} {round}.{number}"));
            kept.extend(is_kept.then(|| note.clone()));
            calls.spawn(async move {
                let answer = answer(engine, kind, &note).await;
                assert!(answer.starts_with(beginning), "{note}: {answer}");
            });
        }
        calls.join_all().await;
    }

    let database = rusqlite::Connection::open(file(&folder)).unwrap();
    let mut select = database.prepare("select body from notes where id > 2 order by body").unwrap();
    let stored: Vec<String> = select.query_map([], |row| row.get(0)).unwrap().flatten().collect();
    assert_eq!(stored, Vec::from_iter(kept));
}
