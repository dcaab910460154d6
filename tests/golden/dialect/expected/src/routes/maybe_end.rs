//! The shared route `direct:maybe-end`.
//!
//! @generated from `flow.yaml`, route `maybe-end`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub struct Output {
    pub is_error: bool,
    pub body: Option<String>,
}

pub async fn run(_call: &mut Call, how: Option<&str>, is_error: bool) -> Result<Output> {
    let (is_error, body) = if how == Some("refuse") {
        let body = format!("No, {}", text(&how));
        (true, Some(body))
    } else {
        if how == Some("throw") {
            return Err(
                Error::thrown("IllegalStateException", format!("Secret {}", text(&how))),
            );
        }

        if how == Some("stop") {
            return Err(Error::stop(Reply::text("Stopped inside").refused_if(is_error)));
        }
        (is_error, None)
    };

    Ok(Output { is_error, body })
}
