//! What the page shows.

use super::*;

#[tokio::test]
async fn what_people_and_models_write_stays_text() {
    const MARKUP: &str = r#"</dd><u a='b' c="d">&amp;"#;
    const ESCAPED: &str = "&#60;/dd&#62;&#60;u a=&#39;b&#39; c=&#34;d&#34;&#62;&#38;amp;";
    let shop = Shop::open(&deployment().prop("camel.server.mcp-server-title", MARKUP)).await;
    shop.park(20, &format!("{MARKUP}\u{202e}\u{e0041} 4111111111111111")).await;
    let other = shop.park(30, "Late").await;
    let jo = shop.sign_in(JO).await;
    let reason = percent_encoding::utf8_percent_encode(MARKUP, percent_encoding::NON_ALPHANUMERIC);
    jo.submit(&format!("{other}/deny"), &format!("reason=Caf%C3%A9+%2B+{reason}")).await;

    let page = jo.web.get("/approvals").await;
    assert_holds(
        &page.body,
        &format!(r"{ESCAPED}\u{{202e}}\u{{e0041}} [REDACTED:creditCard]</dd>"),
    );
    assert_holds(&page.body, &format!("Café + {ESCAPED}</p>"));
    assert!(!page.body.contains("<u ") && !page.body.contains("<script"));
    let policy = page.header("content-security-policy");
    assert!(policy.starts_with("default-src 'none';") && policy.contains("frame-ancestors 'none'"));
    assert_eq!(page.header("cache-control"), "no-store");
    let again = shop.web.post("/approvals/sign-in", &format!("handle={reason}")).await;
    assert_holds(&again.body, &format!(r#"value="{ESCAPED}""#));
}

#[tokio::test]
async fn any_text_reads_back_as_it_was_written() {
    let shop = Shop::open(&deployment()).await;
    let jo = shop.sign_in(JO).await;
    let mut random = fastrand::Rng::with_seed(6);
    let pieces =
        ["<", ">", "&", "\"", "'", "&#60;", "<!--", "</dd>", "\n", " ", "é", "🏕", "{base}"];
    for amount in 1..=20 {
        let reason = (0..12).map(|_| random.choice(pieces).unwrap()).collect::<String>();
        let handle = shop.park(amount, &reason).await;
        let page = jo.web.get(&format!("/approvals/{handle}")).await.body;
        let shown = between(&page, r#"<dt>reason</dt><dd class="text">"#, "<");
        let entities = ['<', '>', '"', '\'', '&'].map(|it| (format!("&#{};", u32::from(it)), it));
        let read = (entities.iter())
            .fold(shown.to_owned(), |text, (entity, it)| text.replace(entity, &it.to_string()));
        assert_eq!(read, reason);
    }
}

#[tokio::test]
async fn long_arguments_are_shown_whole_before_they_can_be_approved() {
    let shop = Shop::open(&deployment()).await;
    let reason = "Late again. ".repeat(1000) + "The end";
    let handle = shop.park(20, &reason).await;
    let jo = shop.sign_in(JO).await;
    let list = jo.web.get("/approvals").await.body;
    assert!(list.contains(&handle) && !list.contains("/approve\""));
    let own = jo.web.get(&format!("/approvals/{handle}")).await.body;
    assert!(own.contains(&reason) && own.contains("/approve\""));
}

#[tokio::test]
async fn a_long_queue_comes_in_pages() {
    let shop = Shop::open(&deployment()).await;
    let mut handles = Vec::new();
    for amount in 1..=27 {
        handles.push(shop.park(amount, "Late").await);
    }
    let jo = shop.sign_in(JO).await;
    for (query, shown) in [("", 0..25), ("?skip=25", 25..27), ("?skip=18446744073709551615", 0..0)]
    {
        let page = jo.web.get(&format!("/approvals{query}")).await.body;
        let cards = page.split("<article").skip(1).map(|card| between(card, r#"id=""#, "\""));
        assert_eq!(cards.collect::<Vec<_>>(), handles[shown]);
        assert_eq!(page.contains(r#"?skip=25">2 more"#), query.is_empty());
    }
}

#[tokio::test]
async fn an_approved_call_that_its_route_refuses_is_not_shown_as_done() {
    let shop = Shop::open(&deployment()).await;
    let handle = shop.park(500, "Very late").await;
    let jo = shop.sign_in(JO).await;
    let decided = jo.submit(&format!("{handle}/approve"), "").await;
    assert_eq!(shop.ending(&handle).await, "refused");
    let page = jo.web.get(decided.header("location")).await.body;
    assert_holds(&page, "was approved, but did not go through.");
    assert_holds(&page, "Store credit must be above 0 and at most 200");
}

#[tokio::test]
async fn an_edit_to_an_old_audit_record_comes_to_light() {
    let deployment = deployment();
    let shop = Shop::open(&deployment).await;
    shop.park(20, "Late").await;
    let jo = shop.sign_in(JO).await;
    let shows = async |text| jo.web.get("/approvals").await.body.contains(text).then_some(());
    until(async || shows("Audit log verified").await).await;

    let log = deployment.state_dir().join("audit/000000000001.jsonl");
    let edited = std::fs::read_to_string(&log).unwrap().replacen("support", "someone", 1);
    // In place, as the server may be reading it.
    let mut file = std::fs::File::options().write(true).open(&log).unwrap();
    std::io::Write::write_all(&mut file, edited.as_bytes()).unwrap();
    until(async || shows("record 1 was edited").await).await;
    let listed = shop.web.bearing(JO).get("/approvals/api").await.json();
    assert_eq!(listed["audit"]["verified"], false);
}
