//! What HTTP steps send.

use std::collections::BTreeSet;

use cameleer_runtime::scenario::{Client, Deployment, Forms, Mode};
use serde_json::json;

use super::DESK;
use crate::openapi::mock::Mock;

async fn start() -> (Mock, Deployment, Client) {
    let mock = Mock::start();
    let deployment = Deployment::new(&DESK.1)
        .prop("carrier.url", &mock.url())
        .prop("cameleer.api.payments.base-url", &mock.url())
        .env("PAYMENTS_KEY", "pay-key-123")
        .env("CARRIER_TOKEN", "carrier-token-456");
    let client = Client::start(&deployment, Mode::ALL[0], Forms::Supported).await;
    (mock, deployment, client)
}

#[tokio::test]
async fn a_header_is_sent_only_on_the_paths_that_set_it() {
    let (mock, _deployment, client) = start().await;
    let cases = [
        ("here", "set-here", Some("set-here")),
        ("there", "set-there", Some("set-there")),
        ("nowhere", "given", None),
        ("stored", "ch%2F1%20%3F", None),
    ];
    for (how, in_path, in_header) in cases {
        let outcome = client.call("relabel", json!({"code": "given", "how": how})).await;
        assert!(!outcome.is_error, "{}", outcome.text());
        let seen = mock.only();
        assert_eq!(seen.target, format!("/parcels/{in_path}?q=any&fixed=1"));
        assert_eq!((seen.header("code"), seen.header("how")), (in_header, None), "{how}");
    }
}

#[tokio::test]
async fn each_write_of_a_call_has_an_idempotency_key_of_its_own() {
    let (mock, _deployment, client) = start().await;
    for note in ["first", "first", "second"] {
        let outcome = client.call("post_twice", json!({"note": note})).await;
        assert!(!outcome.is_error, "{}", outcome.text());
    }
    let seen = mock.take();
    let targets: Vec<_> = seen.iter().map(|seen| seen.target.as_str()).collect();
    assert_eq!(targets, ["/labels", "/labels", "/charges/ch/refunds"].repeat(2));
    let keys: BTreeSet<_> = seen.iter().filter_map(|seen| seen.header("idempotency-key")).collect();
    assert_eq!(keys.len(), 6, "{seen:?}");

    client.call("find_parcel", json!({"code": "1"})).await;
    assert_eq!(mock.only().header("idempotency-key"), None);
}
