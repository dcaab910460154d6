//! Files as people save them, and input past the limits.

use super::folder::{Files, Folder};

const SPEC: &str = "\
- from:
    uri: ai-tool:find
    parameters:
      readOnlyHint: true
      parameter.id: integer
      parameter.id.required: true
      parameter.id.minimum: 1
    steps:
      - to: |
          sql:select name
          from items where id = :#id
- from:
    uri: ai-tool:greet
    parameters:
      readOnlyHint: true
    steps:
      - setBody:
          simple: |
            {{greeting}},
            stranger
";
const PROPERTIES: &str = "cameleer.datasource.store.migrations=sql/\ngreeting=Hello\n";
const SCHEMA: &str = "create table items (\n  id integer primary key,\n  name text\n);\n";

fn crate_of(place: &str, [spec, properties, schema]: [String; 3]) -> Files {
    let path = |name: &str| format!("{place}/{name}");
    let folder = Folder::with(&[
        (&path("app.yaml"), &spec),
        (&path("app.properties"), &properties),
        (&path("sql/1.sql"), &schema),
    ]);
    folder.run(&[&path("app.yaml"), "--strict", "-o", &path("the crate")]).succeeds();
    folder.files(&path("the crate"))
}

#[test]
fn the_way_that_files_are_saved_changes_nothing() {
    let saved = |save: fn(&str) -> String| [SPEC, PROPERTIES, SCHEMA].map(save);
    let clean = crate_of(".", saved(str::to_owned));
    assert!(crate_of("My Specs (é)", saved(str::to_owned)) == clean);
    assert!(crate_of(".", saved(|text| text.replace('\n', "\r\n"))) == clean);
    assert!(crate_of(".", saved(|text| format!("\u{feff}{text}"))) == clean);

    let respelt = [
        SPEC.replace("- from:", "---\n# A route.\n\n- from:") + "...\n---\n",
        SPEC.replace(": true", ": \"true\"").replace(": 1", ": '1'"),
        SPEC.replace(": true", ": TRUE").replace("integer", "Integer"),
        SPEC.replacen("readOnlyHint: true", "<<: &hints {readOnlyHint: true}", 1)
            .replace("readOnlyHint: true\n", "<<: *hints\n"),
        SPEC.trim_end().to_owned(),
    ];
    for spec in respelt {
        let found = crate_of(".", [spec.clone(), PROPERTIES.to_owned(), SCHEMA.to_owned()]);
        assert!(found == clean, "{spec}");
    }
}

fn route(from: &str, steps: &str) -> String {
    format!("- from: {{uri: '{from}', steps: [{steps}]}}\n")
}

fn template(text: &str) -> String {
    route("ai-tool:t?parameter.a=string", &format!("{{setBody: {{simple: '{text}'}}}}"))
}

#[track_caller]
fn refused(spec: &str, more: &[&str], cause: &str) {
    let folder = Folder::with(&[("spec.yaml", spec)]);
    folder.run(&[&["check", "spec.yaml"], more].concat()).fails(cause);
}

#[test]
fn a_file_past_a_limit_is_refused() {
    refused(
        &template(&"a".repeat(2000)),
        &["--prop", "cameleer.limits.spec-size=1KiB"],
        "spec-size",
    );
    refused(&"[".repeat(100_000), &[], "more than 256 levels deep");
    refused(&"- ".repeat(100_000), &[], "more than 256 levels deep");
    let doubled = (1..60).map(|level| format!("- &a{level} [*a{0}, *a{0}]\n", level - 1));
    refused(&format!("- &a0 [x]\n{}", doubled.collect::<String>()), &[], "aliases add more than");
}

#[test]
fn an_expression_past_a_limit_is_refused() {
    let nested = format!("{}${{body}}{}", "${trim(".repeat(10_000), ")}".repeat(10_000));
    refused(&template(&nested), &[], "more than 128 levels deep");
    refused(
        &template(&format!("${{header.a{}}}", " && header.a".repeat(10_000))),
        &[],
        "128 levels",
    );
    refused(&template(&r#"{"a": "#.repeat(10_000)), &[], "more than 64 levels deep");
    let doubling = " ~> ${concat(${body},${body})}".repeat(100);
    refused(&template(&format!("${{header.a}}{doubling}")), &[], "more than 1000 parts");
}

/// A tool that calls `direct:r0`, and routes that each call the next this many times.
fn chain(length: usize, times: usize) -> String {
    let call = |level: usize| format!("{{removeHeaders: 'x*'}}, {{to: 'direct:r{level}'}}, ");
    let links =
        (0..length).map(|level| route(&format!("direct:r{level}"), &call(level + 1).repeat(times)));
    route("ai-tool:t", &call(0))
        + &links.collect::<String>()
        + &route(&format!("direct:r{length}"), "")
}

#[test]
fn calls_past_a_limit_are_refused() {
    refused(&chain(100, 1), &[], "more than 64 deep");
    let caller =
        |index| route(&format!("ai-tool:t{index}?parameter.a{index}=string"), "{to: 'direct:r0'}");
    refused(
        &(chain(1, 1) + &(0..1000).map(caller).collect::<String>()),
        &[],
        "more than 1000 different",
    );
}

/// Were it compiled for each call, this would never end.
#[test]
fn a_shared_route_is_compiled_once_for_callers_that_are_alike() {
    Folder::with(&[("spec.yaml", &chain(60, 2))]).run(&["check", "spec.yaml"]).succeeds();
}
