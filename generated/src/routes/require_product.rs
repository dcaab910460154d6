//! The shared route `direct:require-product`. Refuses unless a product has this SKU.
//!
//! @generated from `shop.yaml`, route `require-product`. Edit the spec, not this file.

use crate::routes::refuse;
use crate::runtime::prelude::*;
use crate::systems::ACME;

pub const PRODUCT: &str = "select name from products where sku = upper(?1)";

pub async fn run(call: &mut Call, sku: &str) -> Result<()> {
    let product: Option<String> = ACME.value(call, PRODUCT, &[&sku])?;
    if product.is_none() {
        let body = format!(
            "No product has the SKU {sku}. search_products finds it by name.",
        );
        return Err(Error::stop(refuse::run(call, &body).await?));
    }
    Ok(())
}
