//! The resource `refund_policy`: Refund policy.
//!
//! @generated from `shop.yaml`, route `refund-policy`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub static RESOURCE: Resource = Resource {
    name: "refund_policy",
    title: Some("Refund policy"),
    uri: "policy://refunds",
    mime_type: "text/markdown",
    description: Some("When we refund, exchange or give store credit, and who approves"),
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
            "# Refunds\n\n- We refund an order until 30 days after its delivery, for any reason.\n- Damaged or defective goods are refunded after that too.\n- One refund is at most £500, and an order's refunds never add up to more than was paid.\n  Pass a larger case to the finance team; do not split it.\n- A member of staff approves every refund.\n- An order that has not shipped is cancelled instead, which gives back its payment.\n- Boots and clothing can be exchanged once for another size, within the same 30 days.\n- Where no refund is due, a manager may grant store credit of up to £200.",
        ),
    )
}
