//! The shared route `direct:wrap`.
//!
//! @generated from `json.yaml`, route `wrap`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub async fn run(_call: &mut Call, inner: &Json, marshalled: &Json) -> Result<Json> {
    let body = Json::object()
        .field("inner", inner)
        .field("quoted", &Data::to_text(inner))
        .field("marshalled", marshalled)
        .finish();
    Ok(body)
}
