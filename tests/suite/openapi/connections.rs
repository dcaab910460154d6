//! The way to an API: connections that are kept, proxies, and TLS.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::json;

use super::fixture::Fixture;
use crate::support;

const BASE_URL: &str = "cameleer.api.depot.base-url";
const TOOL: &str = "optionalAuth";
/// `user:secret`, as a proxy gets it.
const BASIC: &str = "Basic dXNlcjpzZWNyZXQ=";

/// Its port, and the head of each connection's first request. `serve` gets the connection after it.
fn listen(serve: impl Fn(TcpStream) + Send + 'static) -> (u16, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, (heads, received)) = (listener.local_addr().unwrap().port(), mpsc::channel());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            _ = heads.send(head(&stream));
            serve(stream);
        }
    });
    (port, received)
}

fn head(stream: &TcpStream) -> String {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

#[tokio::test]
async fn a_connection_is_kept_until_the_api_closes_it() {
    let (port, connections) = listen(|mut stream| {
        let answer = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\n{}";
        stream.write_all(answer.as_bytes()).unwrap();
        head(&stream);
        stream.write_all(answer.as_bytes()).unwrap();
    });
    let url = format!("http://127.0.0.1:{port}");
    let with_one_thread = |it: cameleer_runtime::scenario::Deployment, _: &_| {
        it.prop(BASE_URL, &url).env("TOKIO_WORKER_THREADS", "1")
    };
    let Fixture { client, .. } = Fixture::with(with_one_thread).await;
    for _ in 0..6 {
        assert_eq!(client.call(TOOL, json!({})).await.text(), "{}");
    }
    let heads: Vec<String> = connections.try_iter().collect();
    assert_eq!(heads.len(), 3);
    assert!(heads[0].contains(&format!("host: 127.0.0.1:{port}")), "{heads:?}");
    assert!(heads[0].contains("user-agent: openapi-depot/"), "{heads:?}");
}

#[tokio::test]
async fn a_proxy_gets_the_whole_url_and_its_own_credentials() {
    let fixture = Fixture::with(|deployment, proxy| {
        let proxy = format!("http://user:secret@127.0.0.1:{}", proxy.port);
        deployment.prop(BASE_URL, "http://depot.test:81/v1").env("HTTP_PROXY", &proxy)
    })
    .await;
    let seen = fixture.sent(TOOL, json!({})).await;
    assert!(seen.target.starts_with("http://depot.test:81/v1/"), "{seen:?}");
    assert_eq!(seen.header("host"), Some("depot.test:81"));
    assert_eq!(seen.header("proxy-authorization"), Some(BASIC));
}

#[tokio::test]
#[ignore = "needs openssl"]
async fn tls_is_verified_both_directly_and_through_a_proxy() {
    let folder = tempfile::tempdir().unwrap();
    support::certificates(folder.path(), "IP:127.0.0.1,DNS:depot.test");
    let (_server, port) = serve_tls(folder.path());
    let (proxy, tunnels) = listen(move |mut client| {
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        for (from, to) in [(&client, &server), (&server, &client)] {
            let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
            std::thread::spawn(move || {
                _ = std::io::copy(&mut from, &mut to);
                _ = to.shutdown(std::net::Shutdown::Write);
            });
        }
    });
    let direct = format!("127.0.0.1:{port}");
    for (host, authority, is_trusted) in [
        (direct.as_str(), "ours.crt", true),
        (direct.as_str(), "theirs.crt", false),
        ("depot.test", "ours.crt", true),
        ("depot.test", "theirs.crt", false),
        ("other.test", "ours.crt", false),
    ] {
        let Fixture { client, .. } = Fixture::with(|deployment, _| {
            (deployment.prop(BASE_URL, &format!("https://{host}")))
                .env("HTTPS_PROXY", &format!("http://user:secret@127.0.0.1:{proxy}"))
                .env("SSL_CERT_FILE", folder.path().join(authority).to_str().unwrap())
        })
        .await;
        let answer = client.call(TOOL, json!({})).await.text();
        let expected = if is_trusted { "s_server" } else { "cannot be reached" };
        assert!(answer.contains(expected), "{host} with {authority}: {answer}");
        let heads: Vec<String> = tunnels.try_iter().collect();
        assert_eq!(heads.is_empty(), host == direct);
        for head in heads {
            assert!(head.starts_with(&format!("CONNECT {host}:443 ")), "{head}");
            assert!(head.contains(BASIC), "{head}");
        }
    }
}

/// OpenSSL's own server, which answers any GET with a page about itself.
fn serve_tls(folder: &Path) -> (tokio::process::Child, u16) {
    let (output, writer) = std::io::pipe().unwrap();
    let mut openssl = Command::new("openssl");
    openssl.args("s_server -www -accept 127.0.0.1:0 -cert server.crt -key server.key".split(' '));
    openssl.current_dir(folder).stdout(writer).stderr(Stdio::null());
    let server = tokio::process::Command::from(openssl).kill_on_drop(true).spawn().unwrap();
    let mut lines = BufReader::new(output).lines().map_while(Result::ok);
    let port = lines.find_map(|line| line.strip_prefix("ACCEPT 127.0.0.1:")?.parse().ok());
    std::thread::spawn(move || lines.count());
    (server, port.expect("it listens"))
}
