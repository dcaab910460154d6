//! The resource `shipping_policy`: Shipping policy.
//!
//! @generated from `shop.yaml`, route `shipping-policy`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub static RESOURCE: Resource = Resource {
    name: "shipping_policy",
    title: Some("Shipping policy"),
    uri: "policy://shipping",
    mime_type: "text/markdown",
    description: Some("Delivery times, address changes, and what to do about a late or \
        missing parcel"),
    tags: &["acme"],
    effects: Effects::NONE,
    redact: &[],
    handler: handler!(run),
};

arguments! {
    pub struct Args {
        camel_ai_resource_uri: String as "CamelAiResourceUri",
    }
}

pub async fn run(_call: &mut Call, _args: Args) -> Result<Reply> {
    Ok(
        Reply::text(
            "# Shipping\n\nPaid orders leave our Swindon warehouse within two working days, once all their items\nare in stock. Until then the address can be changed and the order cancelled.\n\n## A parcel is late\n\nThree working days past its due date, open a ticket so that we chase the carrier.\n\n## A parcel is marked as delivered, but has not arrived\n\n1. Ask the customer to look where the last scan says it was left, and to ask the neighbours.\n2. Open a ticket of high priority, unless there is one. We then claim from the carrier.\n3. If nobody signed for it and it is still missing after 48 hours, offer a replacement\n   or a refund.",
        ),
    )
}
