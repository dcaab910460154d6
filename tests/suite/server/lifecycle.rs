//! Slow calls, cancellation, oversized lines and stopping.

use cameleer_runtime::scenario::{Deployment, Era, Process};
use serde_json::{Value, json};

use super::wire::{Http, Pipes, Reply, call, cancellation, for_path, in_time, request};
use super::{desk, printed};

const TIMEOUT: &str = "camel.server.mcp-tool-timeout";

fn endless(era: Era, id: u32) -> String {
    call(era, id, "count_forever", json!({}))
}

/// With one worker thread, which a call that blocks it would take from all others.
fn patient_desk() -> Deployment {
    desk().prop(TIMEOUT, "1h").env("TOKIO_WORKER_THREADS", "1")
}

#[tokio::test]
async fn a_slow_call_stalls_no_other_on_stdio() {
    for is_direct in [true, false] {
        let mut pipes = Pipes::open(&patient_desk(), Era::Modern).await;
        pipes.send(&for_path(&endless(Era::Modern, 1), is_direct)).await;
        pipes.process.logged("counting").await;
        let answer = pipes.ask(&call(Era::Modern, 2, "list_notes", json!({}))).await;
        assert_eq!((&answer["id"], &answer["result"]["isError"]), (&json!(2), &json!(false)));
    }
}

#[tokio::test]
async fn a_slow_call_stalls_no_other_in_its_session() {
    let server = patient_desk().listen();
    let http = Http::calling(&server, Era::Legacy, "").await;
    let _slow = http.begin(&endless(Era::Legacy, 1)).await;
    server.logged("counting").await;
    let answer = http.send(&call(Era::Legacy, 2, "list_notes", json!({}))).await;
    assert_eq!(answer.message()["result"]["isError"], false);
}

#[tokio::test]
async fn a_cancelled_call_is_not_answered() {
    let deployment = desk().prop(TIMEOUT, "4s");
    let on_stdio = async {
        let mut pipes = Pipes::open(&deployment, Era::Modern).await;
        pipes.send(&endless(Era::Modern, 1)).await;
        pipes.send(&cancellation(1)).await;
        pipes.send(&endless(Era::Modern, 2)).await;
        let ids: Vec<Value> =
            pipes.close().await.iter().map(|answer| answer["id"].clone()).collect();
        assert_eq!(ids, [2]);
    };
    let in_a_session = async {
        let server = deployment.listen();
        let http = Http::calling(&server, Era::Legacy, "").await;
        let slow = http.begin(&endless(Era::Legacy, 1)).await;
        server.logged("counting").await;
        assert_eq!(http.send(&cancellation(1)).await.status, 202);
        assert_eq!(Reply::read(slow).await.message(), Value::Null);
    };
    tokio::join!(on_stdio, in_a_session);
}

#[tokio::test]
async fn an_oversized_line_is_refused_by_its_id() {
    let deployment = desk().prop("cameleer.limits.request-size", "1KB");
    let mut pipes = Pipes::open(&deployment, Era::Legacy).await;
    let params = json!({"name": "echo", "arguments": {"id": 9, "text": "x".repeat(200_000)}});
    let id_first = request(Era::Legacy, 1, "tools/call", params.clone());
    let id_last = json!({"method": "tools/call", "params": params, "jsonrpc": "2.0", "id": "b"});
    for (message, id) in
        [(id_first, json!(1)), (id_last.to_string(), json!("b")), (params.to_string(), json!(null))]
    {
        let refusal = pipes.ask(&message).await;
        assert_eq!(refusal["id"], id);
        assert!(refusal["error"]["message"].to_string().contains("cameleer.limits.request-size"));
    }
    let answer = pipes.ask(&call(Era::Legacy, 3, "greet", json!({"name": "Jo"}))).await;
    assert_eq!(answer["result"]["content"][0]["text"], "Hello, Jo");
}

#[tokio::test]
async fn all_that_came_before_the_end_of_input_is_answered() {
    let mut pipes = Pipes::open(&desk(), Era::Legacy).await;
    // More than the pipes hold, all written before any is read, and the last with no line break.
    let calls =
        (1..=300).map(|id| call(Era::Legacy, id, "echo", json!({"text": "x".repeat(1000)})));
    pipes.write(&calls.collect::<Vec<_>>().join("\r\n\r\n")).await;
    let answers = pipes.close().await;
    assert_eq!(answers.iter().filter(|answer| answer["result"]["isError"] == false).count(), 300);
    assert_eq!(answers.len(), 300);
    assert_eq!(desk().run(&["stdio"]).await.code, Some(0));
}

#[cfg(unix)]
#[tokio::test]
async fn stdio_may_be_sockets() {
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;

    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    let (ours, theirs) = UnixStream::pair().unwrap();
    let deployment = desk();
    let _server = (deployment.command(&[]).stdin(OwnedFd::from(theirs.try_clone().unwrap())))
        .stdout(OwnedFd::from(theirs))
        .spawn()
        .unwrap();
    ours.set_nonblocking(true).unwrap();
    let mut ours = tokio::net::UnixStream::from_std(ours).unwrap();
    ours.write_all(call(Era::Modern, 1, "greet", json!({"name": "Jo"})).as_bytes()).await.unwrap();
    ours.shutdown().await.unwrap();
    let mut answer = String::new();
    in_time(ours.read_to_string(&mut answer)).await.unwrap();
    assert!(answer.contains("Hello, Jo"), "{answer}");
}

#[cfg(unix)]
async fn stop(server: &mut Process, signal: &str) {
    let kill = format!("kill -s {signal} {}", server.child.id().unwrap());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(in_time(server.child.wait()).await.unwrap().code(), Some(0));
    assert!(!server.kill().await.contains("no longer waiting"));
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_lets_running_calls_finish() {
    let deployment = desk().prop(TIMEOUT, "2s");
    let mut server = deployment.listen();
    let http = Http::calling(&server, Era::Legacy, "").await;
    let _listening = Http { method: "GET", ..http.clone() }.begin("").await;
    let slow = http.begin(&for_path(&endless(Era::Legacy, 1), false)).await;
    server.logged("counting").await;
    stop(&mut server, "TERM").await;
    assert_eq!(Reply::read(slow).await.message()["result"]["isError"], true);

    let mut pipes = Pipes::open(&deployment, Era::Modern).await;
    pipes.send(&endless(Era::Modern, 1)).await;
    pipes.process.logged("counting").await;
    stop(&mut pipes.process, "INT").await;
    assert_eq!(pipes.receive().await.unwrap()["result"]["isError"], true);
    assert!(super::printed(deployment.run(&["audit", "verify"]).await).starts_with("2 records"));
}

#[tokio::test]
async fn a_call_that_is_cancelled_at_once_is_audited_all_the_same() {
    const CALLS: u32 = 40;
    let deployment = patient_desk();
    let mut pipes = Pipes::open(&deployment, Era::Modern).await;
    let with_its_cancellation = |id| {
        let message = call(Era::Modern, id, "list_notes", json!({}));
        format!("{}\n{}\n", for_path(&message, id % 2 == 0), cancellation(id))
    };
    pipes.write(&(1..=CALLS).map(with_its_cancellation).collect::<String>()).await;
    pipes.close().await;
    let records = printed(deployment.run(&["audit", "tail", "-n", "100"]).await);
    assert_eq!(records.matches(r#""tool":"list_notes""#).count(), CALLS as usize);
    assert!(records.contains(r#""outcome":"cancelled""#));
}
