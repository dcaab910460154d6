//! The direct path answers as rmcp does: each request is sent both ways, and the replies compared.

use cameleer_runtime::scenario::Era;
use fastrand::Rng;
use serde_json::{Value, json};

use super::desk;
use super::wire::{Http, Pipes, for_path};

const REQUESTS: u32 = 600;

const CALLS: &[(&str, &str)] = &[
    ("greet", r#"{"name":"Zoë \"Z\" \\ \n\u2028\u0000"}"#),
    ("greet", r#"{"name":"a","name":"b","more":[1e2,-0.0,18446744073709551616]}"#),
    ("greet", "{}"),
    ("echo", r#"{"text":"\ud83d\ude00\r\n"}"#),
    ("list_notes", "{}"),
    ("photograph", "{}"),
    ("unknown", "{}"),
];
const VERSION: &str = r#""io.modelcontextprotocol/protocolVersion""#;
const CAPABILITIES: &str = r#""io.modelcontextprotocol/clientCapabilities""#;

/// Mostly the usual, and now and then one of the others.
fn pick(random: &mut Rng, usual: &str, others: &[&str]) -> String {
    if random.u8(..10) == 0 { others[random.usize(..others.len())] } else { usual }.to_owned()
}

fn object(random: &mut Rng, mut fields: Vec<String>) -> String {
    fields.retain(|field| !field.is_empty());
    random.shuffle(&mut fields);
    format!("{{{}}}", fields.join(","))
}

fn meta(random: &mut Rng, era: Era) -> String {
    let (version, capabilities) = match era {
        Era::Modern => (r#"V:"2026-07-28""#, "C:{}"),
        Era::Legacy => ("", ""),
    };
    let fields = vec![
        pick(
            random,
            version,
            &["", r#"V:"2026-07-28""#, r#"V:"2025-11-25""#, r#"V:"2099-01-01""#, "V:7", "V:null"],
        ),
        pick(
            random,
            capabilities,
            &["", "C:{}", "C:[]", "C:null", r#"C:{"elicitation":7}"#, r#"C:{"roots":{}}"#],
        ),
        pick(
            random,
            "",
            &[r#""progressToken":1"#, r#""progressToken":{}"#, r#""x":"\ud800""#, r#""x":1e999"#],
        ),
        pick(
            random,
            "",
            &[r#""io.modelcontextprotocol/clientInfo":7"#, r#""io.cameleer/conversationId":7"#],
        ),
    ];
    object(random, fields)
        .replace("V:", &format!("{VERSION}:"))
        .replace("C:", &format!("{CAPABILITIES}:"))
}

/// The tool's name, and a request that is often well formed.
fn message(random: &mut Rng, era: Era, id: u32) -> (&'static str, String) {
    let (tool, arguments) = CALLS[random.usize(..CALLS.len())];
    let deep = format!(
        r#""arguments":{{"x":{}{}}}"#,
        "[".repeat(120 + id as usize % 10),
        "]".repeat(120 + id as usize % 10)
    );
    let meta = format!(r#""_meta":{}"#, meta(random, era));
    let fields = vec![
        pick(
            random,
            &format!(r#""name":"{tool}""#),
            &["", r#""name":7"#, r#""name":"gr\u0065et""#],
        ),
        pick(
            random,
            &format!(r#""arguments":{arguments}"#),
            &["", r#""arguments":null"#, r#""arguments":[]"#, &deep],
        ),
        pick(random, &meta, &["", r#""_meta":null"#, r#""_meta":7"#]),
        pick(
            random,
            "",
            &[
                r#""name":"echo""#,
                r#""requestState":"x""#,
                r#""inputResponses":{}"#,
                r#""task":{}"#,
            ],
        ),
    ];
    let whole = object(random, fields);
    let cut: String = whole.chars().take(random.usize(..whole.len())).collect();
    let params = pick(random, &whole, &["null", r#"["greet",{"name":"a"}]"#, &cut]);
    let ids = [
        r#""id":"é\"N""#,
        r#""id":-N"#,
        r#""id":N.0"#,
        r#""id":N.5"#,
        r#""id":null"#,
        r#""id":N00000000000000000000"#,
        "",
    ];
    let fields = vec![
        pick(random, r#""jsonrpc":"2.0""#, &["", r#""jsonrpc":"1.0""#, r#""jsonrpc":2.0"#]),
        pick(random, r#""id":N"#, &ids).replace('N', &id.to_string()),
        r#""method":"tools/call""#.to_owned(),
        format!(r#""params":{params}"#),
        pick(random, "", &[r#""extra":1"#, r#""result":{}"#, r#""params":{}"#]),
    ];
    let whole = object(random, fields);
    let listed = format!(r#"["2.0",{id},"tools/call",{params}]"#);
    let wrapped = pick(random, "M", &[" M\t", "M\r", "[M]", "M x", "\u{feff}M", &listed]);
    (tool, wrapped.replacen('M', &whole, 1))
}

fn head(random: &mut Rng, usual: &Http) -> Http {
    const CHANGES: &[(&str, &str)] = &[
        ("accept", "application/json"),
        ("accept", "*/*"),
        ("accept", "text/event-stream,application/json"),
        ("accept", "application/json;q=0, text/event-stream"),
        ("accept", r#"a;b=", application/json, text/event-stream, ""#),
        ("content-type", "application/json; charset=utf-8"),
        ("content-type", "application/jsonl"),
        ("content-type", "text/plain"),
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-protocol-version", "2025-06-18"),
        ("mcp-protocol-version", "2020-01-01"),
        ("mcp-method", "tools/list"),
        ("mcp-name", "echo"),
        ("mcp-name", "=?base64?Z3JlZXQ=?="),
        ("mcp-name", "é"),
        ("mcp-session-id", "unknown"),
        ("last-event-id", "1"),
    ];
    let (name, value) = CHANGES[random.usize(..CHANGES.len())];
    let mut changed = usual.clone();
    match random.u8(..16) {
        0..3 => changed = usual.with(name, value),
        3 => changed = usual.without(name),
        4 => changed.headers.push((name, value.to_owned())),
        5 => changed.method = "PUT",
        _ => {}
    }
    changed
}

/// Only the direct path writes this field first.
fn came_directly(response: &Value) -> bool {
    response["result"].as_object().is_some_and(|result| result.keys().next().unwrap() == "isError")
}

#[track_caller]
fn assert_both_paths_were_tried(direct: &[Value], stock: &[Value]) {
    let count = |responses: &[Value], holds: fn(&Value) -> bool| {
        responses.iter().filter(|r| holds(r)).count()
    };
    assert!(count(direct, came_directly) > 50 && count(stock, came_directly) == 0);
    assert!(count(direct, |response| response["error"].is_object()) > 50);
}

#[tokio::test]
async fn over_http() {
    let server = desk().listen();
    for era in Era::ALL {
        let mut random = Rng::with_seed(1);
        let usual = Http::calling(&server, era, "").await;
        let (mut direct, mut stock) = (Vec::new(), Vec::new());
        for id in 1..=REQUESTS {
            let (tool, message) = message(&mut random, era, id);
            let named =
                if era == Era::Modern { usual.with("mcp-name", tool) } else { usual.clone() };
            let http = head(&mut random, &named);
            let mut seen = Vec::new();
            for (is_direct, responses) in [(true, &mut direct), (false, &mut stock)] {
                let reply = http.send(&for_path(&message, is_direct)).await;
                let response = reply.message();
                responses.push(response.clone());
                seen.push((
                    reply.status,
                    if response.is_null() { json!(reply.body) } else { response },
                ));
            }
            assert_eq!(seen[0], seen[1], "{http:?}\n{message}");
        }
        assert_both_paths_were_tried(&direct, &stock);
    }
}

#[tokio::test]
async fn over_stdio() {
    for era in Era::ALL {
        let mut transcripts = Vec::new();
        for is_direct in [true, false] {
            let mut random = Rng::with_seed(2);
            let mut pipes = Pipes::open(&desk(), era).await;
            let mut responses = Vec::new();
            for id in 1..=REQUESTS {
                pipes.send(&for_path(&message(&mut random, era, id).1, is_direct)).await;
                // Not every line is answered, so a call that is keeps the backlog short.
                pipes.send(&super::wire::request(era, 0, "prompts/list", json!({}))).await;
                while let Some(response) = pipes.receive().await.filter(|r| r["id"] != 0) {
                    responses.push(response);
                }
            }
            responses.extend(pipes.close().await);
            responses.sort_by_key(|response| format!("{} {}", response["id"], response["error"]));
            transcripts.push(responses);
        }
        let [direct, stock] = &transcripts[..] else { unreachable!() };
        direct.iter().zip(stock).for_each(|(direct, stock)| assert_eq!(direct, stock));
        assert_eq!(direct.len(), stock.len());
        assert_both_paths_were_tried(direct, stock);
    }
}

#[tokio::test]
async fn a_form_is_the_same() {
    let mut pipes = Pipes::open(&desk(), Era::Modern).await;
    let call = super::wire::call(Era::Modern, 1, "delete_note", json!({"id": 1}));
    let mut results = Vec::new();
    for is_direct in [true, false] {
        let mut result = pipes.ask(&for_path(&call, is_direct)).await["result"].take();
        assert!(result["requestState"].take().is_string());
        results.push(result);
    }
    assert_eq!(results[0], results[1]);
}
