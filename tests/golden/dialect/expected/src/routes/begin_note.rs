//! The shared route `direct:begin-note`.
//!
//! @generated from `json.yaml`, route `begin-note`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub async fn run(
    _call: &mut Call,
    json: &JsonWriter,
    s: Option<&str>,
) -> Result<JsonWriter> {
    let json = json
        .clone()
        .end_array()
        .key("note")
        .begin_string()
        .text(s.unwrap_or_default());
    Ok(json)
}
