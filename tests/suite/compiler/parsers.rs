//! Whatever the input, the compiler gives diagnostics that render, or Rust that parses.

use cameleer_gen::{Inputs, compile};
use fastrand::Rng;
use serde_json::{Value, json};

use super::folder::Folder;

const ARGUMENTS: &str = "parameter.a=string&parameter.n=number&parameter.o=object";

/// Says whether the spec was accepted.
fn survives(spec: &str) -> bool {
    let folder = Folder::with(&[
        ("spec.yaml", spec),
        ("spec.properties", "cameleer.datasource.d.schema=d.sql\nkey=1\n"),
        ("d.sql", "create table t (id integer primary key, a text);"),
    ]);
    let inputs = Inputs { specs: vec![folder.path("spec.yaml")], ..Inputs::default() };
    let run = move || {
        let (cx, compiled) = compile(&inputs);
        for diagnostic in cx.diagnostics() {
            assert!(diagnostic.render(&cx.sources, false).contains(diagnostic.code.name()));
        }
        assert_eq!(compiled.is_none(), cx.has_errors());
        let handlers = compiled
            .iter()
            .flat_map(|compiled| &compiled.files)
            .filter(|(path, _)| path.starts_with("src/") && !path.starts_with("src/runtime/"));
        handlers.for_each(|(_, text)| assert!(syn::parse_file(text).is_ok(), "{text}"));
        compiled.is_some()
    };
    let worker = std::thread::Builder::new().stack_size(256 << 20).spawn(run).unwrap();
    worker.join().unwrap_or_else(|_| panic!("with this spec:\n{spec}"))
}

/// Tries slightly damaged copies of the samples. Some must be accepted and some refused.
fn damage(samples: &[&str], scraps: &str, spec: impl Fn(String) -> String) {
    const ROUNDS: usize = 400;
    samples.iter().for_each(|sample| assert!(survives(&spec((*sample).to_owned())), "{sample}"));
    let scraps: Vec<_> =
        scraps.split(' ').chain([" ", "\n", "\\", "é", "😀", "\u{1b}", "{{", "}}"]).collect();
    let mut rng = Rng::with_seed(7);
    let mut damaged = || {
        let mut text = (*rng.choice(samples).unwrap()).to_owned();
        for _ in 0..rng.usize(1..4) {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            let end = text.floor_char_boundary(start + rng.usize(..4));
            text.replace_range(
                start..end,
                if rng.bool() { "" } else { rng.choice(&scraps).unwrap() },
            );
        }
        text
    };
    let accepted = (0..ROUNDS).filter(|_| survives(&spec(damaged()))).count();
    assert!(0 < accepted && accepted < ROUNDS, "{accepted} were accepted");
}

fn tool_with(step: Value) -> String {
    json!([{"from": {"uri": format!("ai-tool:t?{ARGUMENTS}"), "steps": [step]}}]).to_string()
}

const SIMPLE: &str =
    "${ } ( ) [ ] ' \" , . ?. ?: ? : ~> ! ++ - 0 1e999 99999999999999999999 null body";

#[test]
fn templates() {
    let samples = [
        "Hi ${header.a ?: 'x'} {{key}} ${header.o?.b[last-1]['c d']}",
        "${header.n > 1 ? ${pad(${header.a},-4,'0')} : ${header.a.substring(1, 2)}} ~> ${trim()}",
        "${date-with-timezone:header.n+1h:UTC:yyyy'T'MM} ${int:header.a}++ ${env.HOME}",
        "${iif(${header.a} == 'x',${join(;,,${header.o})},${bodyAs(String)})}",
    ];
    damage(&samples, SIMPLE, |text| tool_with(json!({"setBody": {"simple": text}})));
}

#[test]
fn predicates() {
    let samples = [
        "${header.a} in ('a', 1) && !(${header.n} range '1..5') || ${header.n} >= -0.5",
        r"${header.a} regex '\d+[a-z]' && ${header.o} is 'Map' && ${header.a} !in 'a,{{key}}'",
    ];
    damage(&samples, SIMPLE, |text| {
        tool_with(json!({"filter": {"simple": text, "steps": ["stop"]}}))
    });
}

#[test]
fn json_templates() {
    let samples = [
        r#"{"a": "x\u00e9${header.a}\"", "${header.a}": [1.5, null, {"b": ${header.n}}], "k": {{key}} }"#,
        r#"[[], {}, "{{key}}", ${header.o}, true]"#,
    ];
    damage(&samples, r#"{ } [ ] " , : ${header.a} \ud800 1e999"#, |text| {
        tool_with(json!({"setBody": {"simple": text}}))
    });
}

#[test]
fn sql() {
    let samples = [
        "select a, 'it''s ?#' as \"b c\" from t where id in (:#in:a) /* :#x */ and a = :#${header.a ?: 'x'} -- ?",
        "update t set a = '{{key}}%' where id = :#n + {{key}} returning id?outputType=SelectOne",
    ];
    damage(&samples, ":# :#in: # ? ' \" ` [ ${ } ( ) ; -- /* */ *", |text| {
        tool_with(json!({"to": format!("sql:{text}")}))
    });
}

#[test]
fn endpoints() {
    let samples = [
        "ai-tool:t?description=RAW(a&b)&title=a%20b+c&parameter.a.enum=x,y&timeout={{key}}s",
        "ai-tool://t?parameter.a=array&parameter.a.default=[1]&redact=email,regex:id=a{1,2}",
        "ai-resource:r?uriTemplate=page://{id}/x&mimeType=text/plain",
        "ai-prompt:p?argument.a.required=true",
    ];
    damage(&samples, "? & = : % %ff . , RAW( ) { }", |uri| {
        json!([{"from": {"uri": uri}}]).to_string()
    });
}

#[test]
fn yaml() {
    let sample = "\
- route:
    id: &id first
    from:
      uri: ai-tool:t
      parameters: {<<: {title: *id}, parameter.a: \"string\"}
      steps:
        - choice:
            when:
              - simple: >-
                  ${header.a} != null
                steps: [stop]
        - to: 'direct:d' # Shared.
---
- from: {uri: direct:d, steps: [{log: !!str 1}]}
";
    damage(&[sample], "- : ? & * ! | > ' \" [ ] { } , # --- \t \r ~", |text| text);
}
