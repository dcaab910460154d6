//! The shared route `direct:search-pattern`. Makes a LIKE pattern in which the query's own % and
//! _ stand for themselves.
//!
//! @generated from `shop.yaml`, route `search-pattern`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub async fn run(_call: &mut Call, query: &str) -> Result<String> {
    let pattern = format!(
        "%{}%",
        text(
            &simple::replace(
                &simple::replace(
                    &simple::replace(&simple::trim(query), "!", "!!"),
                    "%",
                    "!%",
                ),
                "_",
                "!_",
            ),
        ),
    );
    Ok(pattern)
}
