//! The shared route `direct:größe`.
//!
//! @generated from `names.yaml`, route `größe`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub async fn run(_call: &mut Call, type_value: Option<&str>) -> Result<()> {
    log::debug(format!("{{}} {{0}} {}", text(&type_value)));
    Ok(())
}
