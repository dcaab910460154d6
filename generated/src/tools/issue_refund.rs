//! The tool `issue_refund`: Refund an order.
//!
//! @generated from `shop.yaml`, route `issue-refund`. Edit the spec, not this file.

use crate::routes::load_order;
use crate::routes::record_refund;
use crate::routes::refuse;
use crate::runtime::prelude::*;
use crate::settings;
use crate::systems::ACME;

pub static TOOL: Tool = Tool {
    name: "issue_refund",
    title: Some("Refund an order"),
    description: "Pay back all or part of an order, once the user has approved. Allowed \
        until 30 days after delivery, or later if the goods are damaged or defective; at most \
        500 at a time, and never more than is left on the order. Outside these rules, \
        issue_store_credit may serve.",
    tags: &["acme"],
    input_schema: r#"{
        "type": "object",
        "properties": {
            "orderId": {"type":"integer","description":"The order's number"},
            "reason": {"type":"string","description":"Why the money goes back"},
            "amount": {"type":"number","description":"In pounds. Leave it out to refund all that is left"},
            "damagedOrDefective": {"type":"boolean","description":"True only if the customer reports damage or a defect","default":false}
        },
        "required": ["orderId","reason"],
        "additionalProperties": false
    }"#,
    full_schema: None,
    hints: Hints { destructive: Some(true), ..Hints::NONE },
    effects: Effects { reaches: &[&ACME], writes: Some(&ACME), ..Effects::NONE },
    guards: Guards {
        approval: Approval::Always,
        remember_for: Some(Duration::from_hours(1)),
        ..Guards::DEFAULT
    },
    fingerprint: "1df9f45493547b51",
    handler: handler!(run),
};

arguments! {
    pub struct Args {
        /// The order's number
        order_id: i64 as "orderId",
        /// Why the money goes back
        reason: String,
        /// In pounds. Leave it out to refund all that is left
        amount: Option<Number>,
        /// True only if the customer reports damage or a defect
        damaged_or_defective: bool as "damagedOrDefective" = false,
    }
}

row! {
    pub struct Balance {
        remaining: Value,
        asked: Value,
    }
}

pub const BALANCE: &str = "
    select round(total - refunded, 2) as remaining,
           round(coalesce(?1, total - refunded), 2) as asked
    from orders where id = ?2";

pub async fn run(call: &mut Call, args: Args) -> Result<Reply> {
    let order = load_order::run(call, args.order_id).await?;
    let balance: Option<Balance> = ACME
        .one(call, BALANCE, &[&args.amount, &args.order_id])?;
    if matches!(order.status.as_deref(), Some("pending" | "cancelled")) {
        let body = format!(
            "Order {} is {}, so we hold no payment for it.",
            args.order_id,
            text(&order.status),
        );
        return refuse::run(call, &body).await;
    }

    if simple::le(balance.as_ref().map_or(&Value::Null, |row| &row.remaining), &0)? {
        let body = format!("Order {} has been refunded in full already.", args.order_id);
        return refuse::run(call, &body).await;
    }

    if simple::lt(&order.refundable_until, call.value(settings::ACME_TODAY))?
        && !args.damaged_or_defective
    {
        let body = format!(
            "Order {} is outside the refund window: its 30 days ended on {}. A manager may grant store credit instead.",
            args.order_id,
            text(&order.refundable_until),
        );
        return refuse::run(call, &body).await;
    }

    if simple::le(balance.as_ref().map_or(&Value::Null, |row| &row.asked), &0)?
        || simple::gt(balance.as_ref().map_or(&Value::Null, |row| &row.asked), &500)?
    {
        let body = format!(
            "A refund must be above 0 and at most 500, and this one is {}.",
            text(balance.as_ref().map_or(&Value::Null, |row| &row.asked)),
        );
        return refuse::run(call, &body).await;
    }

    if simple::gt(
        balance.as_ref().map_or(&Value::Null, |row| &row.asked),
        balance.as_ref().map_or(&Value::Null, |row| &row.remaining),
    )? {
        let body = format!(
            "Only {} is left to refund on order {}.",
            text(balance.as_ref().map_or(&Value::Null, |row| &row.remaining)),
            args.order_id,
        );
        return refuse::run(call, &body).await;
    }

    let record_refund::Output { refund_id, left_to_refund } = record_refund::run(
            call,
            args.order_id,
            balance.as_ref().map_or(&Value::Null, |row| &row.asked),
            &args.reason,
        )
        .await?;
    let body = Json::object()
        .field("refund", &format!("RF-{}", text(&refund_id)))
        .field("orderId", &args.order_id)
        .field("amount", balance.as_ref().map_or(&Value::Null, |row| &row.asked))
        .field("leftToRefund", &left_to_refund)
        .field("status", "refunded")
        .finish();
    Ok(Reply::json(body))
}
