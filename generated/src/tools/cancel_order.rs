//! The tool `cancel_order`: Cancel an order.
//!
//! @generated from `shop.yaml`, route `cancel-order`. Edit the spec, not this file.

use crate::routes::{load_unshipped_order, record_refund};
use crate::runtime::prelude::*;
use crate::systems::ACME;

pub static TOOL: Tool = Tool {
    name: "cancel_order",
    title: Some("Cancel an order"),
    description: "Cancel an order that has not shipped, and give back whatever was paid \
        for it. The order stays on record. The user is asked to approve first.",
    tags: &["acme"],
    input_schema: r#"{
        "type": "object",
        "properties": {
            "orderId": {"type":"integer","description":"The order's number"},
            "reason": {"type":"string","description":"Why it is cancelled"}
        },
        "required": ["orderId","reason"],
        "additionalProperties": false
    }"#,
    full_schema: None,
    output_schema: None,
    hints: Hints { destructive: Some(true), ..Hints::NONE },
    effects: Effects { reaches: &[&ACME], writes: Some(&ACME), ..Effects::NONE },
    guards: Guards {
        approval: Approval::Always,
        remember_for: Some(Duration::from_hours(1)),
        ..Guards::DEFAULT
    },
    fingerprint: "6e190867cdc0dd8b",
    handler: handler!(run),
};

arguments! {
    pub struct Args {
        /// The order's number
        order_id: i64 as "orderId",
        /// Why it is cancelled
        reason: String,
    }
}

pub const UPDATE_ORDER: &str = "update orders set status = 'cancelled', cancel_reason = ?1 where id = ?2";

pub async fn run(call: &mut Call, args: Args) -> Result<Reply> {
    let order = load_unshipped_order::run(call, args.order_id).await?;
    if order.refundable > 0 {
        record_refund::run(call, args.order_id, order.refundable, &args.reason).await?;
    }

    ACME.execute(call, UPDATE_ORDER, &[&args.reason, &args.order_id])?;
    let body = Json::object()
        .field("orderId", &args.order_id)
        .field("status", "cancelled")
        .field("refunded", &order.refundable)
        .finish();
    Ok(Reply::json(body))
}
