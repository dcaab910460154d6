//! How schemas are enforced. The generator reads this file too, to refuse a bad schema early.

use jsonschema::{Draft, Validator};

/// JSON Schema 2020-12, with known formats checked. A reference never reaches the network.
pub fn build(schema: &serde_json::Value) -> Result<Validator, String> {
    let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
    options.should_validate_formats(true).build(schema).map_err(|error| {
        match error.instance_path().as_str() {
            "" => error.to_string(),
            path => format!("{path}: {error}"),
        }
    })
}
