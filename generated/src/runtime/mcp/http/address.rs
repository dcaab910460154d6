//! Where to listen.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use crate::runtime::settings::Settings;

/// `listen` is `HOST:PORT`, or either alone. The settings give what it leaves out.
pub fn listen_address(settings: &Settings, listen: Option<&str>) -> Result<SocketAddr, String> {
    let listen = listen.unwrap_or_default().trim();
    let (host, port) = match listen.rsplit_once(':') {
        _ if listen.bytes().all(|byte| byte.is_ascii_digit()) => ("", listen),
        Some(parts) if !listen.ends_with(']') && listen.parse::<IpAddr>().is_err() => parts,
        _ => (listen, ""),
    };
    let port = match port {
        "" => settings.count("camel.server.port")?,
        port => {
            port.parse().map_err(|_| format!("--listen: `{port}` is not a port from 0 to 65535"))?
        }
    };
    let host =
        if host.is_empty() { settings.word("camel.server.host")? } else { host.to_lowercase() };
    let ip = match host.as_str() {
        "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
        host => host.trim_matches(['[', ']']).parse::<IpAddr>().ok(),
    };
    ip.filter(IpAddr::is_loopback).map(|ip| SocketAddr::new(ip, port)).ok_or_else(|| {
        format!(
            "refusing to listen on `{host}`: this server has no authentication, so it serves \
             only loopback (127.0.0.1, [::1] or localhost)"
        )
    })
}
