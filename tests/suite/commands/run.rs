//! The `run` command.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use super::assert_holds;
use crate::support;
use crate::support::folder::{self, Folder, Run};

/// The project in `place`, with a cache and a data directory that are the test's own. Its folders
/// stay the same from one test run to the next, so that Cargo's output does not pile up.
fn command(place: &str, arguments: &[&str]) -> Command {
    let home = support::target().join("tmp/run");
    let mut command = support::building(support::generator(), &home.join(place));
    command.env("XDG_CACHE_HOME", home.join("cache")).env("XDG_DATA_HOME", home.join("data"));
    command.arg("run").args(arguments);
    command
}

fn call(place: &str, tool: &str) -> Run {
    folder::finish(&mut command(place, &["notes.yaml", "--", "tool", "call", tool]))
}

fn write_project(place: &str, greeting: &str) {
    let spec =
        format!("- from: {{uri: 'ai-tool:greet', steps: [{{setBody: {{constant: {greeting}}}}}]}}");
    folder::write(&support::target().join("tmp/run").join(place).join("notes.yaml"), &spec);
}

#[test]
#[cfg(target_os = "linux")]
fn each_project_runs_its_own_server_which_takes_the_commands_place() {
    let _ = std::fs::remove_dir_all(support::target().join("tmp/run/data"));
    write_project("one", "First");
    write_project("two", "Second");
    for (place, greeting) in [("one", "First\n"), ("two", "Second\n"), ("one", "First\n")] {
        let run = call(place, "greet").succeeds();
        assert_eq!(run.stdout, greeting);
        assert_holds(&run.stderr, &["Finished"]);
    }
    // From another folder it is still the same project, with the same state.
    let disable = ["../one/notes.yaml", "--", "tool", "disable", "greet", "--by", "jo"];
    folder::finish(&mut command("two", &disable)).succeeds();
    assert_eq!(call("one", "greet").status, Some(1));
    write_project("two", "Edited");
    assert_eq!(call("two", "greet").succeeds().stdout, "Edited\n");
    assert_eq!(
        folder::finish(&mut command("two", &["notes.yaml", "--", "nonsense"])).status,
        Some(2)
    );

    answers_on_stdio();
    serves_http_until_it_is_signalled();
}

/// The request is sent before the build begins, as a client would send it.
fn answers_on_stdio() {
    let mut command = command("two", &["notes.yaml", "--", "stdio"]);
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    writeln!(server.stdin.as_ref().unwrap(), "{request}").unwrap();
    let first = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let reply: Value = serde_json::from_str(&first).unwrap();
    assert_eq!(reply["result"]["serverInfo"]["name"], "notes-mcp");
    server.wait().unwrap();
}

fn serves_http_until_it_is_signalled() {
    let mut command = command("two", &["notes.yaml", "--", "--listen", "127.0.0.1:0"]);
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(server.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("listening on http://127.0.0.1:")));
    // The running server holds up no other command.
    assert_eq!(call("two", "greet").succeeds().stdout, "Edited\n");
    support::succeed(Command::new("sh").arg("-c").arg(format!("kill -TERM {}", server.id())));
    assert_eq!(server.wait().unwrap().code(), Some(0));
}

#[test]
fn what_cannot_be_built_is_refused_with_its_cause() {
    let folder = Folder::with(&[
        ("bean.yaml", "- from: {uri: 'ai-tool:weigh', steps: [{to: 'bean:scale'}]}"),
        ("wrong.yaml", "- from: {uri: 'ai-tool:greet', steps: [{setBoby: {constant: Hi}}]}"),
        ("right.yaml", "- from: {uri: 'ai-tool:greet', steps: [{setBody: {constant: Hi}}]}"),
    ]);
    let run = |spec: &str| {
        let mut command = support::generator();
        command.current_dir(folder.path("")).env("XDG_CACHE_HOME", folder.path("cache"));
        folder::finish(
            command.env("HOME", folder.path("")).env("CARGO", "absent").args(["run", spec]),
        )
    };
    run("bean.yaml").fails("cannot build the bean `scale`");
    run("wrong.yaml").fails("did you mean `setBody`?");
    run("right.yaml").fails("cannot run cargo");
}
