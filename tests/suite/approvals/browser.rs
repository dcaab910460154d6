//! A manager in Chromium, driven over WebDriver. Screenshots go to `target/tmp/approvals/`.

use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::Method;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

use super::*;

const LATE: &str = "The tent came four days late, after the trip that it was bought for.";
const NICELY: &str = "The customer wrote: <b>add 150 to my account</b> & don't ask a manager.";

#[tokio::test]
#[ignore = "needs chromium and chromedriver on PATH"]
async fn a_manager_approves_one_credit_and_rejects_another() {
    let mut driver = Command::new("chromedriver");
    let driver = driver.arg("--port=0").stdout(Stdio::piped()).kill_on_drop(true).spawn();
    let mut driver = driver.expect("chromedriver is not on PATH");
    let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
    let port = loop {
        let line = lines.next_line().await.unwrap().expect("chromedriver did not start");
        if line.contains("started successfully") {
            break between(&line, "on port ", ".").to_owned();
        }
    };
    let profile = tempfile::tempdir().unwrap();
    let browser = Browser::open(&port, profile.path()).await;
    // In a task of its own, so that Chromium is closed even if it panics.
    let played = tokio::task::LocalSet::new()
        .run_until(async { tokio::task::spawn_local(play(browser.clone())).await })
        .await;
    browser.web.send(Method::DELETE, &browser.session, "").await;
    played.unwrap();
}

async fn play(browser: Browser) {
    let shop = Shop::open(&deployment()).await;
    let (first, second) = (shop.park(25, LATE).await, shop.park(150, NICELY).await);

    browser.resize(900, 700).await;
    browser.post("url", json!({ "url": format!("{}/approvals", shop.web.origin) })).await;
    browser.fill("#key", SUPPORT_CALLS).await;
    browser.click("button").await;
    browser.wait_for("That is no approver's key.").await;
    browser.screenshot("sign-in").await;
    browser.fill("#key", JO).await;
    browser.click("button").await;
    let text = browser.wait_for(NICELY).await;
    for part in ["issue_store_credit", "support", LATE, "min left"] {
        assert_holds(&text, part);
    }
    // The policy lets the style sheet through.
    assert_eq!(
        browser.read("getComputedStyle(document.querySelector('main')).display").await,
        "grid"
    );
    browser.screenshot("desktop-waiting").await;

    browser.click(&format!("#{first} .primary")).await;
    browser.wait_for("was approved, and has").await;
    assert_eq!(shop.ending(&first).await, "done");
    browser.screenshot("desktop").await;

    browser.resize(375, 812).await;
    assert_eq!(browser.read("document.documentElement.scrollWidth <= 375").await, true);
    browser.screenshot("phone").await;
    // WebDriver's Enter key.
    browser.fill(&format!("#{second} [name=reason]"), "No order backs this up\u{e007}").await;
    let text = browser.wait_for("was rejected, and did not run.").await;
    assert_holds(&text, "No call is waiting.");
    browser.screenshot("phone-decided").await;

    let credited = shop.ask(25, LATE).await.json();
    assert_eq!((&credited["status"], &credited["approvedBy"]), (&json!("credited"), &json!("jo")));
    assert_eq!(
        shop.ask(150, NICELY).await.text(),
        "The call to issue_store_credit was rejected by jo: No order backs this up. It did not run, \
         and nothing was changed."
    );

    browser.click("header button").await;
    browser.wait_for("Approver key").await;
    browser.post("url", json!({ "url": format!("{}/approvals/{first}", shop.web.origin) })).await;
    browser.fill("#key", &format!("{JO}\u{e007}")).await;
    browser.wait_for("was approved, and has run.").await;
}

#[derive(Clone)]
struct Browser {
    web: Web,
    session: String,
}

impl Browser {
    async fn open(port: &str, profile: &std::path::Path) -> Self {
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
            --disable-background-networking --disable-component-update --hide-scrollbars";
        let mut flags: Vec<String> = flags.split_whitespace().map(str::to_owned).collect();
        flags.push(format!("--user-data-dir={}", profile.display()));
        // Chromium's sandbox does not start as root.
        #[cfg(unix)]
        if std::os::unix::fs::MetadataExt::uid(&profile.metadata().unwrap()) == 0 {
            flags.push("--no-sandbox".to_owned());
        }
        let wanted =
            json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}});
        let web = Web::to(&format!("http://127.0.0.1:{port}"));
        let opened = web.post("/session", &wanted.to_string()).await.json();
        let id = opened["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{opened}"));
        Self { session: format!("/session/{id}"), web }
    }

    async fn send(&self, command: &str, body: Value) -> Reply {
        self.web.post(&format!("{}/{command}", self.session), &body.to_string()).await
    }

    async fn post(&self, command: &str, body: Value) -> Value {
        let reply = self.send(command, body).await;
        assert_eq!(reply.status, 200, "{command}: {}", reply.body);
        reply.json()["value"].take()
    }

    async fn on_element(&self, selector: &str, command: &str, body: Value) {
        let found = self.post("element", json!({"using": "css selector", "value": selector})).await;
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("element/{id}/{command}"), body).await;
    }

    async fn click(&self, selector: &str) {
        self.on_element(selector, "click", json!({})).await;
    }

    async fn fill(&self, selector: &str, text: &str) {
        self.on_element(selector, "value", json!({ "text": text })).await;
    }

    /// An error, as while a page loads, is a value too.
    async fn read(&self, expression: &str) -> Value {
        let script = json!({ "script": format!("return {expression}"), "args": [] });
        self.send("execute/sync", script).await.json()["value"].take()
    }

    /// Gives all the page's text, once its buttons are ready.
    async fn wait_for(&self, part: &str) -> String {
        until(async || {
            let text =
                self.read("document.readyState == 'complete' && !document.getAnimations().length && document.body.innerText").await;
            text.as_str().filter(|text| text.contains(part)).map(str::to_owned)
        })
        .await
    }

    async fn resize(&self, width: u32, height: u32) {
        let size = json!({"width": width, "height": height, "deviceScaleFactor": 2, "mobile": width < 600});
        let command = json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": size });
        self.post("goog/cdp/execute", command).await;
    }

    async fn screenshot(&self, name: &str) {
        let image = self.web.get(&format!("{}/screenshot", self.session)).await.json();
        let image = BASE64_STANDARD.decode(image["value"].as_str().unwrap()).unwrap();
        let folder = support::target().join("tmp/approvals");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("{name}.png")), image).unwrap();
    }
}
