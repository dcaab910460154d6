//! The shared route `direct:refuse`. Ends the call with the body as an error that the model can
//! read, and undoes its changes.
//!
//! @generated from `shop.yaml`, route `refuse`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub async fn run(_call: &mut Call, body: &str) -> Result<Reply> {
    Ok(Reply::refusal(body))
}
