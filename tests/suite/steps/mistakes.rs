//! Specs that would send the wrong thing, or drop a guard, are refused.

use crate::support::{self, root};

/// The diagnostics for a tool with these options and steps.
fn check(options: &str, steps: &str) -> String {
    check_with("", options, steps)
}

fn check_with(properties: &str, options: &str, steps: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(
        root().join("tests/fixtures/steps/payments.yaml"),
        folder.path().join("payments.yaml"),
    )
    .unwrap();
    let spec = format!(
        "- from: {{uri: 'ai-tool:t', parameters: {{parameter.id: string, {options}}}, steps: [{steps}]}}"
    );
    std::fs::write(folder.path().join("spec.yaml"), spec).unwrap();
    std::fs::write(folder.path().join("spec.properties"), properties).unwrap();
    let output = support::generator()
        .current_dir(&folder)
        .args(["check", "--json", "spec.yaml"])
        .output()
        .unwrap();
    String::from_utf8(output.stdout).unwrap()
}

const TOKEN: &str = "{setHeader: {name: Authorization, constant: 'Bearer {{env:TOKEN}}'}}";
const REFUND: &str = "{to: 'rest-openapi:payments.yaml#createRefund'}";
const CHARGE: &str = "{setHeader: {name: chargeId, header: id}}";

#[test]
fn each_is_named() {
    let body = |json: &str| format!("{CHARGE}, {{setBody: {{simple: '{json}'}}}}, {REFUND}");
    let cases = [
        ("", "{toD: 'https://${header.id}/x'}".to_owned(), "cannot choose the host"),
        ("", "{toD: 'https://a.invalid${header.id}'}".to_owned(), "cannot choose the host"),
        (
            "",
            "{setHeader: {name: CamelHttpUri, header: id}}".to_owned(),
            "choose where a request goes",
        ),
        ("", "{to: 'https://a.invalid/x?api_key=abc123'}".to_owned(), "holds a secret"),
        (
            "",
            format!("{TOKEN}, {{to: 'https://a.invalid'}}, {{to: 'https://b.invalid?x=1'}}"),
            "to `b-invalid` too",
        ),
        (
            "",
            "{setBody: {header: id}}, {to: 'https://a.invalid'}".to_owned(),
            "method would depend on the call",
        ),
        (
            "readOnlyHint: true",
            "{to: 'https://a.invalid?httpMethod=POST'}".to_owned(),
            "is read-only",
        ),
        ("readOnlyHint: true", "{to: 'bean:b'}".to_owned(), "is read-only"),
        ("", "{to: 'bean:b'}, {to: 'ai-tool:t?operation=elicit'}".to_owned(), "cannot be undone"),
        (
            "",
            "{to: 'rest-openapi:payments.yaml#createRefnud'}".to_owned(),
            "did you mean `createRefund`",
        ),
        ("", format!("{{setHeader: {{name: amount, constant: 1}}}}, {REFUND}"), "needs `chargeId`"),
        ("", body(r#"{"amout": ${header.id}}"#), "did you mean `amount`"),
        ("", body(r#"{"reason": ${header.id}}"#), "needs the field `amount`"),
        ("", "{split: {header: id, steps: [{stop: {}}]}}".to_owned(), "only for a refusal"),
        ("", "{to: 'sql:select 1?outputHeader=CamelHttpPath'}".to_owned(), "encodes its values"),
        (
            "",
            "{log: '${date-with-timezone:now:Europe/Pariss:HH}'}".to_owned(),
            "did you mean `Europe/Paris`",
        ),
        (
            "",
            "{log: '${date-with-timezone:now:GMT+2:HH}'}".to_owned(),
            "there is no time zone `GMT+2`",
        ),
        ("allowedRoles: ''", String::new(), "names no role"),
        ("approval: auto, approvalEndpoint: 'direct:x'", String::new(), "has no effect"),
    ];
    for (options, steps, expected) in cases {
        let diagnostics = check(options, &steps);
        assert!(
            diagnostics.contains(expected),
            "{options} {steps}: expected `{expected}` in {diagnostics}"
        );
    }
}

#[test]
fn a_credential_may_go_to_its_own_host_twice_and_be_replaced_for_another() {
    let steps = format!(
        "{TOKEN}, {{to: 'https://a.invalid'}}, {{to: 'https://a.invalid?x=1'}}, {TOKEN}, {{to: 'https://b.invalid?x=1'}}"
    );
    assert_eq!(check("", &steps).trim(), "[]");
}

#[test]
fn the_settings_of_an_api_hold_for_the_steps_that_call_it() {
    let [get, post] =
        ["GET", "POST"].map(|method| format!("{{to: 'https://a.invalid?httpMethod={method}'}}"));
    // Only a tool that needs approval can have this option.
    let waits = "approvalTimeout: 1m";
    let cases = [
        ("read-only=true", "", &post, "is read-only"),
        ("read-only=true", "", &get, "[]"),
        ("approval=writes", waits, &post, "[]"),
        ("approval=writes", waits, &get, "has no effect"),
        ("approval=always", waits, &get, "[]"),
        ("pin.tenant=7", "", &get, "needs an OpenAPI description"),
    ];
    for (setting, options, step, expected) in cases {
        let diagnostics = check_with(&format!("cameleer.api.a-invalid.{setting}"), options, step);
        assert!(diagnostics.contains(expected), "{setting} {step}: {diagnostics}");
    }
}

#[test]
fn a_disabled_handler_is_left_out() {
    let handler = |disabled| {
        format!(
            "{{onException: {{exception: Exception, disabled: {disabled}, steps: [{{to: 'direct:none'}}]}}}}"
        )
    };
    assert!(check("", &handler(false)).contains("there is no route"));
    assert_eq!(check("", &handler(true)).trim(), "[]");
}

#[test]
fn a_try_whose_every_path_ends_may_have_a_finally() {
    for end in ["stop", "{throwException: boom}"] {
        let steps = format!("{{doTry: {{steps: [{end}], doFinally: {{steps: [{{log: done}}]}}}}}}");
        assert_eq!(check("", &steps).trim(), "[]");
    }
}

#[test]
fn a_credential_must_name_a_scheme() {
    let steps = format!(
        "{CHARGE}, {{setBody: {{simple: '{{\"amount\": 1}}'}}}}, {REFUND}, {{to: 'https://a.invalid?x=1'}}"
    );
    let cases = [
        ("payments.auth.key={{env:KEY}}", "[]"),
        ("payments.auth.X-Key={{env:KEY}}", "did you mean `key`"),
        ("payments.auth.staff.client-id=me", "no security scheme `staff`"),
        ("payments.auth.key=${KEY}", "is written `{{env:NAME}}`"),
        ("a-invalid.auth.key={{env:KEY}}", "a-invalid.header.NAME"),
    ];
    for (setting, expected) in cases {
        let diagnostics = check_with(&format!("cameleer.api.{setting}"), "", &steps);
        assert!(diagnostics.contains(expected), "{setting}: {diagnostics}");
    }
}

#[test]
fn a_refusal_with_no_stop_is_warned_of_only_where_its_words_are_lost() {
    let refusal = "{filter: {header: id, steps: [{setHeader: {name: CamelAiToolIsError, constant: true}}, {setBody: {constant: No}}]}}";
    let cases = [
        ("{setBody: {constant: Done}}", true),
        ("{setBody: {simple: '${body}.'}}", false),
        (
            "{filter: {simple: '!${header.CamelAiToolIsError}', steps: [{setBody: {constant: Done}}]}}",
            false,
        ),
    ];
    for (next, is_lost) in cases {
        assert_eq!(
            check("", &format!("{refusal}, {next}")).contains("lost-refusal"),
            is_lost,
            "{next}"
        );
    }
}
