//! What the approvals page needs besides the calls: its address, and the means to check a sign-in.

use std::fmt;
use std::sync::Arc;

use super::Engine;
use crate::runtime::settings::{Settings, units};
use crate::runtime::state;

impl Engine {
    /// A signature that only the processes which share this state store can make.
    pub fn sign(&self, parts: &[&str]) -> String {
        self.digests.of(&["signature", &self.digests.of(parts)])
    }

    /// Changes whenever the approver signs out, in any process.
    pub async fn sign_in_epoch(self: &Arc<Self>, approver: &str) -> state::Result<String> {
        let name = epoch_of(approver);
        let epoch = self.blocking(move |engine| engine.store.read(|tables| tables.fact(&name)));
        Ok(epoch.await?.unwrap_or_default())
    }

    /// Ends all of the approver's sign-ins.
    pub async fn sign_out(self: &Arc<Self>, approver: &str) -> state::Result<()> {
        let (name, epoch) = (epoch_of(approver), self.ids.fresh());
        self.blocking(move |engine| engine.store.transact(|tables| tables.set_fact(&name, &epoch)))
            .await
    }

    /// Says where this process serves the approvals page.
    pub fn set_page_url(&self, url: String) {
        self.page_url.get_or_init(|| url);
    }

    /// A process that serves no page, such as one on stdio, may know of another's.
    pub(super) fn approval_url(&self, handle: &str) -> Option<String> {
        let configured = || Some(PageUrl::configured(&self.settings).ok()??.to_string());
        self.page_url.get().cloned().or_else(configured).map(|page| format!("{page}/{handle}"))
    }
}

fn epoch_of(approver: &str) -> String {
    format!("sign-in-epoch {approver}")
}

/// Where approvers reach the page, which a proxy may have put under a path of its own.
#[derive(Clone)]
pub struct PageUrl {
    /// `SCHEME://HOST[:PORT]`
    pub origin: String,
    pub path: String,
}

impl PageUrl {
    pub const PATH: &str = "/approvals";

    pub fn configured(settings: &Settings) -> Result<Option<Self>, String> {
        const KEY: &str = "cameleer.approvals-url";
        let expected = || format!("{KEY}: expected a URL like https://shop.example.com/approvals");
        settings.text(KEY)?.map(|url| Self::parse(&url).ok_or_else(expected)).transpose()
    }

    pub fn parse(url: &str) -> Option<Self> {
        let url: http::Uri = units::unquoted(url).parse().ok()?;
        let scheme = url.scheme_str().filter(|scheme| matches!(*scheme, "http" | "https"))?;
        let host = url.authority()?.as_str().to_ascii_lowercase();
        let host =
            host.strip_suffix(if scheme == "http" { ":80" } else { ":443" }).unwrap_or(&host);
        let prefix = url.path().trim_end_matches('/');
        let prefix = prefix.strip_suffix(Self::PATH).unwrap_or(prefix);
        // The path goes into links, redirects and a cookie as it is.
        let is_plain =
            prefix.bytes().all(|it| it.is_ascii_alphanumeric() || b"/-._~%".contains(&it))
                && !prefix.starts_with("//");
        (is_plain && !host.contains('@') && url.query().is_none()).then(|| Self {
            origin: format!("{scheme}://{host}"),
            path: format!("{prefix}{}", Self::PATH),
        })
    }
}

impl fmt::Display for PageUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.origin, self.path)
    }
}
