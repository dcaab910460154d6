//! The server's command line.

use cameleer_runtime::scenario::Deployment;
use serde_json::{Value, json};

use super::{assert_fails, desk, printed};

async fn json_of(deployment: &Deployment, arguments: &[&str]) -> Value {
    serde_json::from_str(&printed(deployment.run(arguments).await)).unwrap()
}

async fn park_deletion(deployment: &Deployment, id: u32) -> String {
    printed(deployment.run(&["tool", "call", "delete_note", &json!({"id": id}).to_string()]).await);
    let waiting = json_of(deployment, &["tool", "approvals", "--json"]).await;
    assert_eq!(waiting[0]["arguments"], json!({"id": id}));
    waiting[0]["handle"].as_str().unwrap().to_owned()
}

#[tokio::test]
async fn help_has_examples_and_wrong_usage_exits_with_2() {
    assert!(printed(desk().run(&["--help"]).await).contains("\n  desk-mcp tool approvals\n"));
    assert!(
        printed(desk().run(&["tool", "deny", "--help"]).await).starts_with("Reject a waiting call")
    );
    for arguments in [&["serve"][..], &["tool"], &["tool", "call"], &["--prop", "key"]] {
        assert_eq!(desk().run(arguments).await.code, Some(2), "{arguments:?}");
    }
}

#[tokio::test]
async fn tools_are_listed_disabled_and_enabled() {
    let deployment = desk().env("USER", "jo");
    let row = async |tool: &str| {
        let table = printed(deployment.run(&["tool", "list"]).await);
        let row = table.lines().find(|line| line.starts_with(tool)).unwrap();
        row.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    let greet = ["tool", "call", "greet", r#"{"name": "Jo"}"#];
    assert_eq!(row("greet").await, "greet reads Greets someone.");
    assert_eq!(row("delete_note").await, "delete_note needs approval Deletes a note.");

    printed(deployment.run(&["tool", "disable", "greet"]).await);
    assert_eq!(row("greet").await, "greet disabled Greets someone.");
    let tools = json_of(&deployment, &["tool", "list", "--json"]).await;
    let disabled = tools.as_array().unwrap().iter().filter(|tool| tool["disabled"] == true);
    assert_eq!(
        disabled.map(|tool| &tool["inputSchema"]["required"]).collect::<Vec<_>>(),
        [&json!(["name"])]
    );
    assert_eq!(deployment.run(&greet).await.code, Some(1));

    printed(deployment.run(&["tool", "enable", "greet"]).await);
    assert_eq!(printed(deployment.run(&greet).await), "Hello, Jo\n");
    assert_fails(&deployment.run(&["tool", "disable", "gret"]).await, "gret");
}

#[tokio::test]
async fn a_call_that_fails_exits_with_1() {
    let deployment = desk();
    let refused = deployment.run(&["tool", "call", "greet"]).await;
    assert!(refused.code == Some(1) && refused.stdout.contains("name"), "{refused:?}");
    assert_fails(&deployment.run(&["tool", "call", "unknown"]).await, "unknown");
    assert_fails(&deployment.run(&["tool", "call", "greet", "{name: 1}"]).await, "not JSON");
    assert_fails(&deployment.run(&["tool", "call", "greet", "[]"]).await, "must be a JSON object");
}

#[tokio::test]
async fn arguments_may_come_from_standard_input() {
    let deployment = desk();
    let path = deployment.folder().join("arguments.json");
    std::fs::write(&path, "\u{feff}{\"name\": \"Jo\"}\r\n").unwrap();
    let mut command = deployment.command(&["tool", "call", "greet", "-"]);
    let output = command.stdin(std::fs::File::open(path).unwrap()).output().await.unwrap();
    assert_eq!(output.stdout, b"Hello, Jo\n");
}

#[tokio::test]
async fn text_cannot_drive_the_terminal() {
    let deployment = desk();
    let text = "\u{1b}[2J\r\u{9b}\u{202e}é";
    let greeted =
        deployment.run(&["tool", "call", "greet", &json!({"name": text}).to_string()]).await;
    assert_eq!(printed(greeted), "Hello, \\u001b[2J\\u000d\\u009b\\u202eé\n");
    let echoed =
        json_of(&deployment, &["tool", "call", "echo", &json!({"text": text}).to_string()]).await;
    assert_eq!(echoed["text"], text);
    let unknown = deployment.run(&["tool", "call", text]).await;
    assert!(
        unknown.code == Some(1) && !unknown.stderr.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}'])
    );
}

#[tokio::test]
async fn an_operator_decides_and_the_audit_log_shows_it() {
    let deployment = desk();
    let handle = park_deletion(&deployment, 1).await;
    assert!(
        printed(deployment.run(&["tool", "approvals"]).await)
            .contains(&format!("{handle}  delete_note"))
    );
    assert_fails(&deployment.run(&["tool", "approve", &handle]).await, "--by NAME");
    printed(
        deployment.clone().env("LOGNAME", "manager.jo").run(&["tool", "approve", &handle]).await,
    );

    let handle = park_deletion(&deployment, 2).await;
    printed(
        deployment.run(&["tool", "deny", &handle, "--by", "sam", "--reason", "Still needed"]).await,
    );
    assert_eq!(deployment.run(&["tool", "approve", &handle, "--by", "sam"]).await.code, Some(1));
    let again = deployment.run(&["tool", "call", "delete_note", r#"{"id": 2}"#]).await;
    assert!(again.stdout.contains("rejected by sam: Still needed"), "{again:?}");

    assert_eq!(printed(deployment.run(&["tool", "approvals"]).await), "No calls are waiting.\n");
    let notes = json_of(&deployment, &["tool", "call", "list_notes"]).await;
    assert_eq!(notes, json!([{"id": 2, "text": "Close at five"}]));
    assert_eq!(json_of(&deployment, &["audit", "tail", "-n", "1"]).await["tool"], "list_notes");
    let records = printed(deployment.run(&["audit", "tail"]).await);
    assert!(records.contains("manager.jo"));
    let verified = printed(deployment.run(&["audit", "verify"]).await);
    assert!(verified.starts_with(&format!("{} records", records.lines().count())), "{verified}");
}

#[tokio::test]
async fn check_names_what_is_wrong() {
    let report = printed(desk().run(&["check"]).await);
    assert!(report.starts_with("ok      settings") && report.contains("desk"), "{report}");
    let broken = desk().prop("cameleer.datasource.desk.url", "sqlite:/dev/null/desk.db");
    let checked = broken.run(&["check"]).await;
    assert!(checked.code == Some(1) && checked.stdout.contains("FAILED"), "{checked:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_state_directory_is_the_users_own() {
    use std::os::unix::fs::PermissionsExt;

    let (deployment, home) = (desk(), tempfile::tempdir().unwrap());
    let mut command = std::process::Command::new(deployment.command(&[]).as_std().get_program());
    command.env_clear().env("HOME", home.path()).args(["tool", "call", "list_notes"]);
    assert!(command.output().unwrap().status.success());
    let state = std::fs::metadata(home.path().join(".local/share/desk-mcp")).unwrap();
    assert_eq!(state.permissions().mode() & 0o777, 0o700);
}
