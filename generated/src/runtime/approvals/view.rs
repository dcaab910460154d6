//! The page's HTML. Whatever a caller, an approver or a spec wrote goes in through `Text`.

use serde_json::Value;

use super::chain::Checked;
use super::html::{Text, Time};
use super::session::Session;
use super::style::STYLE;
use super::{LONGEST_REASON, SHOWN};
use crate::runtime::engine::{Overview, Reviewed, Standing};

/// Bytes of arguments, above which a call is decided on a page of its own: nothing is ever cut from
/// beside an Approve button.
const LONGEST_IN_LIST: usize = 4000;

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub base: &'a str,
    pub server: &'a str,
    pub session: Option<&'a Session<'a>>,
}

impl View<'_> {
    /// `handle` is the call to show afterwards.
    pub fn sign_in(&self, handle: &str, fault: Option<&str>) -> String {
        let (base, handle) = (self.base, Text(handle));
        let fault = fault.map(|fault| notice("bad", &Text(fault).to_string())).unwrap_or_default();
        self.document(&format!(
            r#"<form class="card sign-in" method="post" action="{base}/sign-in">
<h1>Sign in</h1><p class="quiet">Review the calls that wait for your decision.</p>{fault}
<label for="key">Approver key</label>
<input id="key" name="key" type="password" autocomplete="current-password" required autofocus>
<input type="hidden" name="handle" value="{handle}"><button class="primary">Sign in</button></form>"#
        ))
    }

    /// `news` is the call that was just decided.
    pub fn overview(
        &self,
        Overview { waiting_count, waiting, decided }: &Overview,
        skip: usize,
        news: Option<&Reviewed>,
        chain: Option<Checked>,
    ) -> String {
        let base = self.base;
        let news = news.map(outcome).unwrap_or_default();
        let mut cards: String = waiting.iter().map(|it| self.card(it, LONGEST_IN_LIST)).collect();
        if *waiting_count == 0 {
            cards += r#"<p class="empty">No call is waiting.</p>"#;
        }
        let later = waiting_count.saturating_sub(skip.saturating_add(SHOWN));
        let link = |skip, text: &str| format!(r#"<a href="{base}?skip={skip}">{text}</a>"#);
        let earlier = (skip > 0).then(|| link(skip.saturating_sub(SHOWN), "Earlier calls"));
        let later = (later > 0).then(|| link(skip + SHOWN, &format!("{later} more")));
        let pages: String = earlier.into_iter().chain(later).collect();
        let decided = match decided.iter().map(|call| self.row(call)).collect::<String>() {
            rows if rows.is_empty() => r#"<p class="empty">Nothing has been decided.</p>"#.into(),
            rows => format!(r#"<ul class="card rows">{rows}</ul>"#),
        };
        let chain = audit(chain);
        self.document(&format!(
            r#"{news}<div class="heading"><h1>Waiting <span class="count">{waiting_count}</span></h1>
<a href="{base}">Refresh</a></div>{cards}<nav>{pages}</nav>
<div class="heading"><h2>Recent decisions</h2></div>{decided}{chain}"#
        ))
    }

    pub fn call(&self, call: &Reviewed) -> String {
        let body = match call.standing {
            Standing::Waiting => self.card(call, usize::MAX),
            _ => format!(r#"{}<ul class="card rows">{}</ul>"#, outcome(call), self.row(call)),
        };
        self.document(&(body + &self.way_back()))
    }

    pub fn refusal(&self, why: &str) -> String {
        self.document(&(notice("bad", &Text(why).to_string()) + &self.way_back()))
    }

    fn way_back(&self) -> String {
        format!(r#"<nav><a href="{}">All waiting calls</a></nav>"#, self.base)
    }

    fn document(&self, main: &str) -> String {
        let (base, server) = (self.base, Text(self.server));
        let account = self.session.map(|session| {
            let name = Text(session.name);
            self.form("sign-out", &format!("<span>{name}</span><button>Sign out</button>"))
        });
        let account = account.unwrap_or_default();
        format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Approvals · {server}</title><style>{STYLE}</style></head>
<body><header><a href="{base}"><b>Approvals</b><span>{server}</span></a>{account}</header>
<main>{main}</main></body></html>
"#
        )
    }

    fn form(&self, action: &str, controls: &str) -> String {
        let (base, action) = (self.base, Text(action));
        let token = self.session.map_or("", |session| &session.form_token);
        format!(
            r#"<form method="post" action="{base}/{action}"><input type="hidden" name="token" value="{token}">{controls}</form>"#
        )
    }

    fn card(&self, call: &Reviewed, longest: usize) -> String {
        let (base, handle) = (self.base, Text(&call.handle));
        let (title, tool, caller) = (title(call), Text(&call.tool), Text(&call.caller));
        let asked = Time::Past(call.requested);
        let left = call.expires.map(|at| Time::Deadline(at).to_string()).unwrap_or_default();
        let body = if call.arguments.to_string().len() > longest {
            format!(r#"<p><a href="{base}/{handle}">Read its long arguments, and decide</a></p>"#)
        } else {
            arguments(&call.arguments) + &self.buttons(call)
        };
        format!(
            r#"<article class="card" id="{handle}"><div class="top"><h3>{title}</h3><span class="tag warn">{left}</span></div>
<p class="quiet"><code>{tool}</code> · asked by <b>{caller}</b> {asked}</p>{body}</article>"#
        )
    }

    /// Two forms, so that Enter in the reason's field cannot approve.
    fn buttons(&self, call: &Reviewed) -> String {
        let reject = format!(
            r#"<input name="reason" aria-label="Reason for rejecting" placeholder="Reason for rejecting" maxlength="{LONGEST_REASON}" autocomplete="off" required><button class="reject">Reject</button>"#
        );
        let reject = self.form(&format!("{}/deny", call.handle), &reject);
        let approve = if self.session.is_some_and(|session| call.was_made_by(session.name)) {
            r#"<p class="quiet">Someone else must approve your own call.</p>"#.to_owned()
        } else {
            let button = r#"<button class="primary">Approve</button>"#;
            self.form(&format!("{}/approve", call.handle), button)
        };
        format!(r#"<div class="actions">{approve}{reject}</div>"#)
    }

    fn row(&self, call: &Reviewed) -> String {
        let (base, handle, caller) = (self.base, Text(&call.handle), Text(&call.caller));
        let (title, (tone, label, _)) = (title(call), words(call.standing));
        let verb = if call.standing == Standing::Rejected { "rejected" } else { "approved" };
        let by = call.approver.as_ref().map(|name| format!(", {verb} by <b>{}</b>", Text(name)));
        let when = call.ended.map(|ended| format!(" · {}", Time::Past(ended)));
        let reason = call.reason.as_ref().map(|it| format!(r#"<p class="text">{}</p>"#, Text(it)));
        let [by, when, reason] = [by, when, reason].map(Option::unwrap_or_default);
        format!(
            r#"<li><div class="top"><a href="{base}/{handle}">{title}</a><span class="tag {tone}">{label}</span></div>
<p class="quiet">Asked by <b>{caller}</b>{by}{when}</p>{reason}</li>"#
        )
    }
}

fn title(call: &Reviewed) -> Text<'_> {
    Text(call.title.unwrap_or(&call.tool))
}

/// Each value has a box of its own, so that none can pose as another.
fn arguments(arguments: &Value) -> String {
    let rows = arguments.as_object().into_iter().flatten().map(|(name, value)| {
        let (class, value) = match value {
            Value::String(text) if !text.trim().is_empty() => ("text", text.clone()),
            other => ("text json", format!("{other:#}")),
        };
        format!(r#"<div><dt>{}</dt><dd class="{class}">{}</dd></div>"#, Text(name), Text(&value))
    });
    format!("<dl>{}</dl>", rows.collect::<String>())
}

/// A colour, a label and the end of a sentence.
fn words(standing: Standing) -> (&'static str, &'static str, &'static str) {
    match standing {
        Standing::Waiting => ("warn", "Waiting", "is waiting."),
        Standing::Approved => ("good", "Running", "was approved, and has not ended yet."),
        Standing::Done => ("good", "Approved", "was approved, and has run."),
        Standing::Refused => ("warn", "Refused", "was approved, but did not go through."),
        Standing::Rejected => ("bad", "Rejected", "was rejected, and did not run."),
        Standing::Expired => ("", "Expired", "expired, and did not run."),
        Standing::Unknown => ("bad", "Unknown", "was approved, and may or may not have happened."),
    }
}

fn outcome(call: &Reviewed) -> String {
    let (tone, _, what) = words(call.standing);
    notice(tone, &format!("The call to <code>{}</code> {what}", Text(&call.tool)))
}

fn notice(tone: &str, html: &str) -> String {
    format!(r#"<p class="notice {tone}" role="status">{html}</p>"#)
}

fn audit(checked: Option<Checked>) -> String {
    let Some(Checked { finding, time }) = checked else {
        return notice("audit", "The audit log is being checked.");
    };
    let (tone, verdict, finding) = match &finding {
        Ok(finding) => ("audit", "Audit log verified", finding),
        Err(fault) => ("audit bad", "The audit log does not verify", fault),
    };
    notice(tone, &format!("<b>{verdict}:</b> {} · checked {}", Text(finding), Time::Past(time)))
}
