//! The page on replicas that share nothing but PostgreSQL.

use super::*;
use crate::databases::server::{Engine, Server};

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_manager_signs_in_on_one_replica_and_decides_on_the_other() {
    // The same crate as in the guards' tests, so that it is built once.
    let spec =
        ["tests/fixtures/guards/till.yaml", "--prop", "cameleer.state.url={{env:STATE_URL}}"];
    let binary = support::build("till-replica-mcp", &spec);
    let postgres = Server::new(Engine::Postgres);
    let replica = || with_people(Deployment::new(&binary).env("STATE_URL", &postgres.url("app")));
    let (one, two) = (Shop::open(&replica()).await, Shop::open(&replica()).await);
    let park = async |text| handle(&one.client.call("reset", json!({ "text": text })).await);
    let (first, second) = (park("first").await, park("second").await);

    let jo = one.sign_in(JO).await;
    let jo = Manager { web: jo.web.at(&two.web), ..jo };
    assert_eq!(jo.web.get("/approvals").await.body.matches("<article").count(), 2);
    assert_eq!(jo.submit(&format!("{first}/approve"), "").await.status, 303);
    assert_eq!(one.ending(&first).await, "done");
    assert_eq!(jo.submit(&format!("{second}/deny"), "reason=Once+is+enough").await.status, 303);

    let hasty = handle(&one.client.call("pay_in_haste", json!({ "text": "third" })).await);
    until(async || (two.status(&hasty).await == "expired").then_some(())).await;
    assert_eq!(jo.submit(&format!("{hasty}/approve"), "").await.status, 409);

    let shown = async || Some(jo.web.get("/approvals").await.body);
    let page = until(async || shown().await.filter(|it| !it.contains("being checked"))).await;
    for part in ["approved by <b>jo</b>", "Once is enough", "Audit log verified"] {
        assert_holds(&page, part);
    }
    assert_eq!(jo.submit("sign-out", "").await.status, 303);
    assert_eq!(jo.web.at(&one.web).get("/approvals").await.status, 401);
}
