//! Mistakes in a scenario file are found when generating.

use serde_json::Value;

use crate::support;

/// The line, code and help of each error that the shop gives with this scenario file.
fn errors(scenarios: &str) -> Vec<(u64, String, String)> {
    let folder = tempfile::tempdir().unwrap();
    let specs = support::root().join("specs");
    std::fs::copy(specs.join("shop.yaml"), folder.path().join("shop.yaml")).unwrap();
    std::fs::write(folder.path().join("shop.scenarios.yaml"), scenarios).unwrap();
    let mut check = support::generator();
    check.args(["check", "--json", "--properties"]).arg(specs.join("shop.properties"));
    let output = check.arg(folder.path().join("shop.yaml")).output().unwrap();
    let found: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(i32::from(!found.is_empty())));
    let text = |error: &Value, key| error[key].as_str().unwrap().to_owned();
    let brief = |error: &Value| {
        assert!(text(error, "file").ends_with("shop.scenarios.yaml"), "{error}");
        (error["line"].as_u64().unwrap(), text(error, "code"), text(error, "help"))
    };
    found.iter().map(brief).collect()
}

#[test]
fn every_mistake_is_reported_on_its_line_in_one_run() {
    let lines = [
        (
            "settings: {cameleer.datasource.acme.url: 'sqlite:real.db'}",
            "invalid-value",
            "nothing real",
        ),
        ("stubs: [{request: GET /x}]", "unknown-source", "remove"),
        ("scenarios:", "", ""),
        ("- {steps: [restart]}", "missing-key", "`request:`"),
        ("- {request: a, steps: []}", "invalid-value", "add one"),
        ("- {request: a, form: false, steps: [restart]}", "unknown-key", "`forms`"),
        ("- {request: a, forms: accept, steps: [restart]}", "invalid-value", "`answer`"),
        (
            "- {request: a, forms: 'False', steps: [{call: cancel_order, answer: accept}]}",
            "invalid-value",
            "remove",
        ),
        (
            "- {request: a, settings: {cameleer.limits.rat: 1}, steps: [restart]}",
            "unknown-setting",
            "limits.rate",
        ),
        (
            "- {request: a, settings: {cameleer.redact: all}, steps: [restart]}",
            "invalid-value",
            "shapes the code",
        ),
        ("- request: b", "", ""),
        ("  steps:", "", ""),
        ("  - {with: {}, cal: get_order}", "unknown-step", "`call`"),
        ("  - restrat", "unknown-step", "`restart`"),
        ("  - {call: get_ordr}", "unknown-tool", "`get_order`"),
        ("  - {call: get_order, with: {order_id: 1}}", "unknown-key", "`orderId`"),
        ("  - {call: get_order, with: [1]}", "wrong-shape", ""),
        ("  - {call: get_order, results: 1}", "unknown-key", "`result`"),
        ("  - {call: get_order, says: }", "wrong-shape", ""),
        ("  - {call: cancel_order, answer: yes}", "invalid-value", "`accept`"),
        ("  - {read: 'policy://refund'}", "invalid-value", "`policy://refunds`"),
        ("  - {prompt: draft-apology}", "invalid-value", "`draft_apology`"),
        ("  - {prompt: draft_apology, with: {isue: a}}", "unknown-key", "`issue`"),
        ("  - {approve: get_order}", "unknown-tool", "`issue_store_credit`"),
        ("  - {listed: get_orders}", "unknown-tool", "`get_order`"),
        ("  - {sql: select totl from orders, rows: []}", "unknown-column", "`total`"),
        ("  - {sql: select total from orders}", "missing-key", "`rows:`"),
        ("  - {sql: select total from orders, rows: [{totals: 1}]}", "unknown-key", "`total`"),
        ("  - {sql: select total from orders, rows: [1]}", "wrong-shape", "column: value"),
        ("  - {sql: select 1, rows: [], dataSource: acne}", "unknown-source", "`acme`"),
    ];
    let file: Vec<_> = lines.iter().map(|(text, ..)| *text).collect();
    // As an editor on Windows would save it.
    let found = errors(&format!("\u{feff}{}", file.join("\r\n")));
    let wrong: Vec<_> = (1..).zip(lines).filter(|(_, (_, code, _))| !code.is_empty()).collect();
    for ((line, (text, code, hint)), error) in wrong.iter().zip(&found) {
        assert!(
            error.0 == *line && error.1 == *code && error.2.contains(hint),
            "{text}: {error:?}"
        );
    }
    assert_eq!(found.len(), wrong.len(), "{found:#?}");
}

#[test]
fn a_file_that_would_test_nothing_is_an_error() {
    for file in ["", "# later\n", "scenarios:\n", "scenarios: []\n", "- request: a\n"] {
        assert_eq!(errors(file).len(), 1, "{file:?}");
    }
    assert_eq!(errors("scenarios: [{request: a, steps: [restart]}]"), []);
}
