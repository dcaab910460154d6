//! The JSON Schema test suite, with each of its schemas as the argument of a generated tool.

use std::path::Path;

use cameleer_runtime::scenario::{Client, Deployment, Forms};
use serde_json::{Value, json};

use super::fixture::{MODE, list};
use super::mock::Mock;
use crate::support;

/// No tool's argument can use these: other hosts' schemas, other vocabularies and dynamic scope.
const OUT_OF_REACH: [&str; 3] =
    ["localhost:1234/", "\"$ref\":\"https://json-schema.org/", "$dynamicRef"];

#[tokio::test]
#[ignore = "needs ../shared"]
async fn the_argument_guard_agrees_with_the_json_schema_suite() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/corpus/json-schema-suite/draft2020-12");
    let mut files: Vec<_> =
        std::fs::read_dir(suite).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let read = |path| serde_json::from_slice::<Vec<Value>>(&std::fs::read(path).unwrap()).unwrap();
    let is_in_reach =
        |group: &Value| OUT_OF_REACH.iter().all(|mark| !group["schema"].to_string().contains(mark));
    let (groups, others): (Vec<_>, Vec<_>) =
        files.into_iter().flat_map(read).partition(is_in_reach);

    let (folder, mock) = (tempfile::tempdir().unwrap(), Mock::start());
    let spec = describe(&groups, folder.path());
    let binary = support::build("openapi-schema-suite", &[&spec, "--prop=cameleer.discovery=off"]);
    let deployment = Deployment::new(binary).prop("cameleer.api.suite.base-url", &mock.url());
    let client = Client::start(&deployment, MODE, Forms::Supported).await;
    let (mut agreed, mut mended, mut wrong) = (0, 0, Vec::new());
    for (number, group) in groups.iter().enumerate() {
        for case in list(&group["tests"]) {
            let outcome = client
                .call(&format!("case{number}"), json!({"body": {"value": case["data"]}}))
                .await;
            let sent = mock
                .take()
                .pop()
                .map(|seen| serde_json::from_slice::<Value>(&seen.body).unwrap()["value"].take());
            assert_eq!(outcome.is_error, sent.is_none());
            let options = jsonschema::draft202012::options().offline();
            match sent {
                _ if case["valid"] != outcome.is_error => agreed += 1,
                // Text that stood where no text may was taken as the valid value that it spells.
                Some(sent)
                    if sent != case["data"]
                        && options.build(&group["schema"]).unwrap().is_valid(&sent) =>
                {
                    mended += 1
                }
                _ => wrong.push(format!(
                    "{}: {}: {}",
                    group["description"],
                    case["description"],
                    outcome.text()
                )),
            }
        }
    }
    let left_out: usize = others.iter().map(|group| list(&group["tests"]).count()).sum();
    println!(
        "{agreed} cases agree, {mended} are text taken as a value, {left_out} are out of reach"
    );
    assert!(wrong.is_empty() && agreed > 1000, "{}", wrong.join("\n"));
}

/// Writes each schema to a file of its own, and a description with an operation for each.
fn describe(groups: &[Value], folder: &Path) -> String {
    let mut paths = json!({});
    for (number, group) in groups.iter().enumerate() {
        let file = format!("{number}.json");
        std::fs::write(folder.join(&file), group["schema"].to_string()).unwrap();
        let schema = json!({"properties": {"value": {"$ref": file}}, "additionalProperties": true});
        let body = json!({"required": true, "content": {"application/json": {"schema": schema}}});
        paths[format!("/{number}")] =
            json!({"query": {"operationId": format!("case{number}"), "requestBody": body}});
    }
    let spec = folder.join("suite.json");
    std::fs::write(&spec, json!({"openapi": "3.2.0", "paths": paths}).to_string()).unwrap();
    spec.to_string_lossy().into_owned()
}
