//! Calls that are written in a spec, as comments: `#> TOOL ARGUMENTS => RESULT`.
//!
//! The result is the exact text, `refused: TEXT`, `invalid` for arguments that the schema rejects,
//! or `fails` for an exception.

use cameleer_runtime::scenario::{Client, Deployment, Forms, Mode, Outcome};

/// Makes the calls in order, and reports every one whose result is wrong.
pub async fn check(deployment: &Deployment, specs: &str) {
    let mut client = connect(deployment).await;
    let calls: Vec<_> = specs.lines().filter_map(|line| line.strip_prefix("#> ")).collect();
    assert!(!calls.is_empty());
    let mut wrong = String::new();
    for line in calls {
        let (call, expected) = line.split_once(" => ").unwrap();
        let (tool, arguments) = call.split_once(' ').unwrap();
        let found = describe(tool, &client.call(tool, arguments.parse().unwrap()).await);
        if found != expected {
            wrong += &format!("{call}\n  expected: {expected}\n     found: {found}\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}\n{}", client.process().log());
}

pub async fn connect(deployment: &Deployment) -> Client {
    Client::start(deployment, Mode::ALL[0], Forms::Supported).await
}

pub fn describe(tool: &str, outcome: &Outcome) -> String {
    match outcome.text() {
        text if !outcome.is_error => text,
        text if text.starts_with(&format!("Tool {tool} failed (error ")) => "fails".to_owned(),
        text if text.starts_with("Invalid arguments") => "invalid".to_owned(),
        text => format!("refused: {text}"),
    }
}
