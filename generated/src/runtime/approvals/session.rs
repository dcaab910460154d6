//! An approver's sign-in. It is all in a signed cookie, so any replica can check it.

use std::time::Duration;

use http::HeaderMap;
use http::header::{COOKIE, ORIGIN};

use super::approvers::{Approver, same};
use super::{Approvals, header_text};
use crate::runtime::state;

const LIFETIME: Duration = Duration::from_secs(8 * 3600);

pub struct Session<'a> {
    pub name: &'a str,
    /// Each form carries it. Another site can make a browser send the cookie, but cannot know this.
    pub form_token: String,
}

impl Approvals {
    pub(super) fn session(&self, headers: &HeaderMap) -> Option<Session<'_>> {
        let prefix = format!("{}=", self.cookie_name());
        let lines = headers.get_all(COOKIE).iter().map(|line| line.as_bytes());
        let cookies = lines.flat_map(|line| line.split(|byte| *byte == b';'));
        let mut own =
            cookies.filter_map(|it| str::from_utf8(it).ok()?.trim().strip_prefix(&prefix));
        own.find_map(|value| {
            let expires = value.split_once('.')?.0.parse().ok().filter(|at| *at > state::now())?;
            let approver = self.approvers.iter().find(|it| same(&self.pass(it, expires), value))?;
            Some(Session { name: &approver.name, form_token: self.engine.sign(&["form", value]) })
        })
    }

    /// The `Set-Cookie` that signs an approver in or, with none, out.
    pub(super) fn cookie(&self, approver: Option<&Approver>, request: &HeaderMap) -> String {
        let (value, age) = match approver {
            Some(approver) => (self.pass(approver, state::later(LIFETIME)), LIFETIME.as_secs()),
            None => (String::new(), 0),
        };
        // A proxy ends TLS, so only the browser and the operator can tell that there is any.
        let origin = header_text(request, ORIGIN).or(self.url.as_ref().map(|url| &*url.origin));
        let secure =
            if origin.is_some_and(|it| it.starts_with("https:")) { "; Secure" } else { "" };
        let (name, path) = (self.cookie_name(), self.base());
        // `Lax` lets a link in a chat open the page signed in.
        format!("{name}={value}; Path={path}; Max-Age={age}; HttpOnly; SameSite=Lax{secure}")
    }

    /// The signature covers the key, so a key that is withdrawn takes its sign-ins with it.
    fn pass(&self, Approver { name, key_digest }: &Approver, expires: i64) -> String {
        let expires = expires.to_string();
        format!("{expires}.{}", self.engine.sign(&["sign-in", name, key_digest, &expires]))
    }

    /// Servers on different ports of one host share their cookies.
    fn cookie_name(&self) -> String {
        format!("approver-{}", &self.engine.sign(&["cookie"])[..8])
    }
}
