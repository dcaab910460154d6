//! Parked calls as approvers see them, and the decisions of approvers who have proved their names.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::operator::is_same_person;
use super::{Engine, forms, records};
use crate::runtime::handler::Verdict;
use crate::runtime::log::printable;
use crate::runtime::state::{self, Record, State};

/// How long an approval waits to report how the call ended. A chat button has about three seconds.
const PATIENCE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

/// Times are in milliseconds since 1970.
pub struct Reviewed {
    pub handle: String,
    pub tool: String,
    pub title: Option<&'static str>,
    pub caller: String,
    /// With cards and secrets masked. Null once the call has ended.
    pub arguments: serde_json::Value,
    pub standing: Standing,
    pub approver: Option<String>,
    /// Why it was rejected or refused, or what went wrong.
    pub reason: Option<String>,
    pub requested: i64,
    /// While it waits.
    pub expires: Option<i64>,
    pub ended: Option<i64>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    Waiting,
    /// It is running, or is about to.
    Approved,
    Done,
    /// It was approved, and then its route or a guard refused it, or it failed and was rolled back.
    Refused,
    Rejected,
    Expired,
    Unknown,
}

pub struct Overview {
    pub waiting_count: usize,
    /// Oldest first.
    pub waiting: Vec<Reviewed>,
    /// Latest first.
    pub decided: Vec<Reviewed>,
}

pub enum Undecided {
    NoSuchCall,
    OwnCall,
    /// Another decision came first, or the call expired.
    TooLate(String),
    Unavailable(String),
}

impl Reviewed {
    pub fn was_made_by(&self, name: &str) -> bool {
        is_same_person(&self.caller, name)
    }
}

impl Engine {
    /// At most `count` waiting calls after the first `skip`, and as many decided ones.
    pub async fn overview(self: &Arc<Self>, skip: usize, count: usize) -> Result<Overview, String> {
        let overview = self.blocking(move |engine| {
            let shown =
                |records: Vec<Record>| records.into_iter().filter_map(|it| engine.shown(it));
            engine.store.read(|tables| {
                let waiting = shown(tables.waiting(skip, count)?);
                Ok(Overview {
                    waiting_count: tables.count_waiting()? as usize,
                    waiting: waiting.filter(|call| call.standing == Standing::Waiting).collect(),
                    decided: shown(tables.decided(count)?).collect(),
                })
            })
        });
        overview.await.map_err(|error| error.to_string())
    }

    pub async fn review(self: &Arc<Self>, handle: &str) -> Result<Reviewed, Undecided> {
        let handle = handle.to_owned();
        self.blocking(move |engine| {
            let record = engine.store.read(|tables| tables.by_id(&handle));
            let record = record.map_err(|error| Undecided::Unavailable(error.to_string()))?;
            record.and_then(|record| engine.shown(record)).ok_or(Undecided::NoSuchCall)
        })
        .await
    }

    /// Gives the call as it stands afterwards. A running server runs it, if it is approved.
    pub async fn decide_as(
        self: &Arc<Self>,
        approver: &str,
        handle: &str,
        verdict: Verdict,
    ) -> Result<Reviewed, Undecided> {
        // A call's caller never changes, so this needs no place in the decision's transaction.
        let mut call = self.review(handle).await?;
        if matches!(verdict, Verdict::Approve) && call.was_made_by(approver) {
            return Err(Undecided::OwnCall);
        }
        call.approver = Some(approver.to_owned());
        call.expires = None;
        call.standing = match verdict {
            Verdict::Approve => Standing::Approved,
            Verdict::Deny { .. } => Standing::Rejected,
        };
        let (id, by) = (handle.to_owned(), approver.to_owned());
        let recorded = self.blocking(move |engine| engine.record_verdict(None, &id, &by, verdict));
        if let Err(why) = recorded.await {
            return Err(match self.review(handle).await {
                Ok(call) if call.standing != Standing::Waiting => Undecided::TooLate(why),
                _ => Undecided::Unavailable(why),
            });
        }
        let deadline = Instant::now() + PATIENCE;
        // The decision stands, even if the store has stopped answering since.
        while let Ok(now) = self.review(handle).await {
            call = now;
            if call.ended.is_some() || Instant::now() >= deadline {
                break;
            }
            tokio::time::sleep(POLL).await;
        }
        Ok(call)
    }

    fn shown(&self, record: Record) -> Option<Reviewed> {
        let parked = record.parked.as_ref()?;
        let said = || Some(printable(records::answer(&record).body.as_str()));
        let (standing, reason) = match &record.state {
            State::Waiting if record.expires > state::now() => (Standing::Waiting, None),
            State::Waiting | State::Expired => (Standing::Expired, None),
            State::Approved { .. } | State::Running { .. } => (Standing::Approved, None),
            State::Done(saved) if saved.is_error => (Standing::Refused, said()),
            State::Done(_) => (Standing::Done, None),
            State::Rejected { reason } => (Standing::Rejected, Some(reason.clone())),
            State::Unknown(failure) => (Standing::Unknown, failure.as_deref().map(printable)),
        };
        Some(Reviewed {
            title: self.catalog.tool(&record.tool).and_then(|exposed| exposed.tool.title),
            arguments: forms::masked(&parked.arguments),
            requested: parked.requested,
            expires: (standing == Standing::Waiting).then_some(record.expires),
            ended: record.has_ended().then(|| record.expires - records::KEPT.as_millis() as i64),
            standing,
            reason,
            handle: record.id,
            tool: record.tool,
            caller: record.caller.name,
            approver: record.approver,
        })
    }
}
