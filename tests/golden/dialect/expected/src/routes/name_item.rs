//! The shared route `direct:name-item`.
//!
//! @generated from `notations.yaml`, route `name-item`. Edit the spec, not this file.

use crate::runtime::prelude::*;
use crate::systems::STORE;

pub const NAME: &str = "select name from items where id = ?1";

pub async fn run(call: &mut Call, id: Option<i64>) -> Result<Option<String>> {
    let name: Option<String> = STORE.value(call, NAME, &[&id])?;
    Ok(name)
}
