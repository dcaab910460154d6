//! The shared route `direct:serde_json`.
//!
//! @generated from `names.yaml`, route `serde_json`. Edit the spec, not this file.

use crate::routes::gro_e;
use crate::runtime::prelude::*;

pub async fn run(call: &mut Call, type_value: Option<&str>) -> Result<()> {
    gro_e::run(call, type_value).await?;
    Ok(())
}
