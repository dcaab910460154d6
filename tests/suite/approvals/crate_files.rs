//! The README and the Dockerfile of an emitted crate.

use std::fs;

use serde_json::{Map, Value};

use super::*;

/// The README and the Dockerfile.
fn emitted(arguments: &[&str]) -> (String, String) {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("crate");
    support::succeed(support::generator().args(arguments).arg("-o").arg(&output));
    let read = |name| fs::read_to_string(output.join(name)).unwrap();
    (read("README.md"), read("Dockerfile"))
}

fn readme_for(file: &str, spec: &Value, options: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(file);
    fs::write(&path, spec.to_string()).unwrap();
    emitted(&[&[path.to_str().unwrap()], options].concat()).0
}

fn snippets(readme: &str) -> Vec<Value> {
    let blocks = readme.split("```json\n").skip(1).map(|rest| rest.split("\n```").next().unwrap());
    blocks.map(|block| serde_json::from_str(block).unwrap()).collect()
}

#[test]
fn the_readme_lists_tools_with_their_guards() {
    let (readme, _) = emitted(&["specs/shop.yaml"]);
    let row =
        "| `issue_store_credit` | Give store credit | Writes | an operator approves; no duplicate";
    assert_holds(&readme, row);
    assert_holds(between(&readme, "| `track_shipment` |", "\n"), "| Reads |");
    assert_holds(&readme, "Every result is cleared of `creditCard`.");
    assert_holds(&readme, "The server needs none to start.");
    let [desktop, vs_code] = &snippets(&readme)[..] else { panic!("{readme}") };
    let entry = json!({ "command": "/path/to/shop-mcp", "args": ["stdio"] });
    assert_eq!(*desktop, json!({ "mcpServers": { "shop": entry } }));
    assert_eq!(vs_code["servers"]["shop"]["type"], "stdio");
}

#[test]
fn the_readme_asks_for_what_the_server_needs_and_keeps_text_as_text() {
    let parameters = json!({
        "description": "A | b\n# <img src=x> [c](http://d.example) `e`",
        "readOnlyHint": true,
    });
    let body = "{{env:GREETING}} {{desk.name}} {{plain}} {{set.here}} {{has.default:1}}";
    let steps = json!([{ "setBody": { "constant": body } }]);
    let from = json!({ "uri": "ai-tool:greet", "parameters": parameters, "steps": steps });
    let options = ["--prop", "set.here=1", "--prop", "cameleer.approvers=jo={{env:JO_KEY}}"];
    let readme = readme_for("desk.yaml", &json!([{ "route": { "from": from } }]), &options);
    let row = r"| `greet` | A \| b \# \<img src=x\> \[c\](http\://d\.example) \`e\` | Reads |";
    assert_holds(&readme, row);
    assert_holds(&readme, "| `JO_KEY` | Read by `cameleer.approvers`, over HTTP only |");
    let entry = &snippets(&readme)[0]["mcpServers"]["desk"];
    assert_eq!(entry["env"], json!({ "GREETING": "...", "DESK_NAME": "..." }));
    assert_eq!(entry["args"], json!(["stdio", "--prop", "plain=..."]));
}

#[test]
fn the_readme_stays_short_with_a_thousand_tools() {
    let operations = (0..500).map(|number| {
        let operation = |verb| {
            json!({ "operationId": format!("{verb}{number}"), "responses": { "204": { "description": "Done" } } })
        };
        (format!("/things{number}"), json!({ "get": operation("get"), "delete": operation("delete") }))
    });
    let spec = json!({
        "openapi": "3.0.3",
        "info": { "title": "Things", "version": "1" },
        "security": [{ "token": [] }],
        "components": { "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
        "paths": Map::from_iter(operations),
    });
    let readme = readme_for("things.json", &spec, &[]);
    assert!(readme.len() < 6000, "{readme}");
    assert_holds(&readme, "| Writes | the user approves | 500 | `delete0`, ");
    assert_eq!(
        snippets(&readme)[0]["mcpServers"]["things"]["env"],
        json!({ "CAMELEER_API_THINGS_BASE_URL": "...", "CAMELEER_API_THINGS_AUTH_TOKEN": "..." })
    );
}

#[tokio::test]
async fn the_images_command_refuses_to_serve_without_authentication() {
    let (_, dockerfile) = emitted(&["specs/shop.yaml"]);
    assert_holds(&dockerfile, "\nUSER 10001:10001\n");
    assert_holds(&dockerfile, "\nVOLUME /var/lib/shop-mcp\n");
    let command: Vec<&str> = serde_json::from_str(between(&dockerfile, "\nCMD ", "\n")).unwrap();
    let refused = Deployment::new(support::shop()).run(&command).await;
    assert_holds(&refused.stderr, "this server has no authentication");
}

#[test]
fn the_readme_asks_for_what_the_chosen_authentication_needs() {
    for (mode, variable) in [("api-key", "API_KEYS"), ("JWT", "JWT_JWKS_URL")] {
        let setting = format!("camel.server.mcp-auth={mode}");
        let (readme, _) = emitted(&["specs/shop.yaml", "--prop", &setting]);
        let run = between(&readme, "docker run", "```");
        assert_holds(run, &format!(" --env CAMEL_SERVER_MCP_{variable}=... "));
        assert!(
            !run.contains("MCP_AUTH")
                && snippets(&readme)[0]["mcpServers"]["shop"]["env"].is_null()
        );
    }
}

#[test]
fn a_member_is_built_from_its_workspace() {
    let (readme, dockerfile) = emitted(&["specs/shop.yaml", "--member"]);
    assert_holds(&readme, "cargo install --path .\n");
    assert_holds(&readme, "in the workspace's root");
    assert_holds(&dockerfile, "--package shop-mcp");
}
