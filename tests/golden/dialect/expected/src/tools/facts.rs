//! The tool `facts`.
//!
//! @generated from `simple.yaml`, route `facts-route`. Edit the spec, not this file.

use crate::runtime::prelude::*;
use crate::settings;

pub static TOOL: Tool = Tool {
    name: "facts",
    title: None,
    description: "facts",
    tags: &[],
    input_schema: r#"{
        "type": "object",
        "properties": {
            "t": {"type":"integer"}
        },
        "additionalProperties": false
    }"#,
    full_schema: None,
    output_schema: None,
    hints: Hints::NONE,
    effects: Effects::NONE,
    guards: Guards::DEFAULT,
    fingerprint: "8a02e82d2c89fe98",
    handler: handler!(run),
};

arguments! {
    pub struct Args {
        t: Option<i64>,
    }
}

pub async fn run(call: &mut Call, args: Args) -> Result<Reply> {
    let body = format!(
        "{} {} {} facts-route {} {} {} {} {} {} {{{{kept}}}} C:\\dir a\tb {}",
        simple::date(&args.t, &5400000, "UTC", "%Y-%m-%dT%H:%M:%S.%3f")?,
        simple::now() > 1700000000000_i64,
        simple::length(&simple::date(&simple::now(), &0, &(), "%Y%m%d")?),
        call.tool_name(),
        call.principal(),
        simple::eq(call.id(), call.id()),
        call.value(settings::GREETING),
        call.value(settings::ABSENT_DEFAULT),
        args.t.is_some_and(|value| value > 10),
        text(&args.t),
    );
    Ok(Reply::text(body))
}
