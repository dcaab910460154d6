//! The life of a write's record: claiming it, ending it, and answering from it.

use std::sync::PoisonError;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::{Engine, wording};
use crate::runtime::audit::Entry;
use crate::runtime::definition::Tool;
use crate::runtime::handler::{Block, Reply};
use crate::runtime::log;
use crate::runtime::state::{self, Record, State, Tables};

/// How long approval outcomes and unknown outcomes are kept.
pub const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);

/// How a run ended, on its way into the audit log and the store.
pub struct Settlement {
    /// The audit record, until it is appended.
    pub fields: Option<String>,
    pub record: Record,
    pub is_kept: bool,
    /// The id of the call that claimed the record.
    pub call: String,
}

pub struct Claim<'a> {
    process: &'a str,
    undo: Option<Settlement>,
}

impl Claim<'_> {
    pub fn take(
        &mut self,
        tables: &dyn Tables,
        record: &mut Record,
        call: &str,
    ) -> state::Result<()> {
        let (call, is_kept) = (call.to_owned(), record.parked.is_some());
        self.undo =
            Some(Settlement { fields: None, record: record.clone(), is_kept, call: call.clone() });
        record.state = State::Running { process: self.process.to_owned(), call };
        tables.put(record)
    }
}

impl Engine {
    /// Where the tool's systems are, as a digest.
    pub(super) fn addresses(&self, tool: &Tool) -> String {
        let environment = self.environment().ok();
        let backends = tool.effects.reaches.iter().filter_map(|it| environment?.backend(*it));
        self.digests.of(&backends.map(|backend| backend.address()).collect::<Vec<_>>())
    }

    /// A transaction that may claim a record. A commit that fails may yet have been stored, so the
    /// claim is then given up, lest the record stay running with nothing behind it.
    pub(super) fn claiming<T>(
        &self,
        work: impl FnOnce(&dyn Tables, &mut Claim<'_>) -> state::Result<T>,
    ) -> state::Result<T> {
        let mut claim = Claim { process: self.presence.name(), undo: None };
        self.store.transact(|tables| work(tables, &mut claim)).inspect_err(|_| {
            self.unsettled.lock().unwrap_or_else(PoisonError::into_inner).extend(claim.undo);
        })
    }

    /// Ends it for `KEPT`, and erases a parked call's arguments.
    pub(super) fn end(&self, record: &mut Record, state: State) {
        record.end(state, KEPT);
        if record.parked.is_some() {
            self.needs_scrub.store(true, Ordering::Relaxed);
        }
    }

    /// Whether time, or the death of a process, has changed what the record should say.
    pub(super) fn is_stale(&self, record: &Record) -> bool {
        match &record.state {
            State::Running { process, .. } => !self.presence.is_alive(process),
            _ => record.expires <= state::now(),
        }
    }

    /// The record as it stands now. Every transaction looks at records through this.
    pub(super) fn current(
        &self,
        tables: &dyn Tables,
        record: Option<Record>,
    ) -> state::Result<Option<Record>> {
        let mut record = match record {
            Some(record) if self.is_stale(&record) => record,
            fresh => return Ok(fresh),
        };
        let (event, id, decision, outcome, state) = match &record.state {
            State::Running { call, .. } => {
                log::warn(format_args!(
                    "Call {call} to {} was running when its process died. It may have happened.",
                    record.tool
                ));
                ("recovery", call, "interrupted", "unknown", State::Unknown(None))
            }
            State::Waiting | State::Approved { .. } => {
                ("decision", &record.id, "expired", "not-run", State::Expired)
            }
            _ => return tables.remove(&record.id).map(|()| None),
        };
        let entry = Entry { event, id, decision, outcome: Some(outcome), ..entry_on(&record) };
        self.audit.append(entry.fields())?;
        self.end(&mut record, state);
        tables.put(&record)?;
        Ok(Some(record))
    }

    /// What has run cannot be taken back, so an ending that cannot be stored now is kept for later.
    pub(super) fn settle(&self, mut settlement: Settlement) {
        if let Err(error) = self.try_to_settle(&mut settlement) {
            let id = &settlement.record.id;
            log::error(format_args!("The end of call {id} is not stored yet: {error}"));
            self.unsettled.lock().unwrap_or_else(PoisonError::into_inner).push(settlement);
        }
    }

    pub(super) fn settle_unsettled(&self) {
        let unsettled = || self.unsettled.lock().unwrap_or_else(PoisonError::into_inner);
        while let Some(mut settlement) = { unsettled().pop() } {
            if self.try_to_settle(&mut settlement).is_err() {
                return unsettled().push(settlement);
            }
        }
    }

    fn try_to_settle(&self, settlement: &mut Settlement) -> state::Result<()> {
        if let Some(fields) = &settlement.fields {
            self.audit.append(fields.clone())?;
            settlement.fields = None;
        }
        let Settlement { record, is_kept, call, .. } = settlement;
        self.store.transact(|tables| {
            let is_ours = match tables.by_id(&record.id)?.map(|stored| stored.state) {
                Some(State::Running { call: running, .. }) => running == *call,
                // This process was taken for dead, and knows better.
                Some(State::Unknown(None)) => record.has_ended() || record.parked.is_none(),
                _ => false,
            };
            match (is_ours, *is_kept) {
                (true, true) => tables.put(record),
                (true, false) => tables.remove(&record.id),
                (false, _) => Ok(()),
            }
        })?;
        if record.parked.is_some() {
            self.needs_scrub.store(true, Ordering::Relaxed);
        }
        self.settled.notify_waiters();
        Ok(())
    }
}

pub fn entry_on(record: &Record) -> Entry<'_> {
    Entry {
        id: &record.id,
        caller: &record.caller.name,
        tool: &record.tool,
        approver: record.approver.as_deref(),
        handle: Some(&record.id),
        ..Entry::default()
    }
}

/// What the record says of its call.
pub fn answer(record: &Record) -> Reply {
    match &record.state {
        State::Waiting => Reply::text(wording::waiting(record, false)),
        State::Approved { .. } => Reply::text(wording::approved(record)),
        State::Running { .. } => Reply::text(wording::running(&record.tool)),
        State::Done(saved) => saved.into(),
        State::Rejected { reason } => {
            let by = record.approver.as_deref().unwrap_or_default();
            Reply::refusal(wording::rejected(&record.tool, by, reason))
        }
        State::Expired => Reply::refusal(wording::expired(record)),
        State::Unknown(failure) => Reply::refusal(wording::unknown(record, failure.as_deref())),
    }
}

/// The answer to a call that finds its record ended.
pub fn repeat(tables: &dyn Tables, tool: &Tool, record: &mut Record) -> state::Result<Reply> {
    let is_news = deliver(tables, tool, record)?;
    let mut reply = answer(record);
    let notice = match record.state {
        _ if tool.guards.remember_for.is_none() => None,
        State::Unknown(_) | State::Expired => Some(wording::how_to_repeat(&record.id)),
        _ if is_news => None,
        _ => Some(wording::repeated(&record.id)),
    };
    reply.blocks.extend(notice.map(Block::Text));
    Ok(reply)
}

/// Notes that the caller has heard how its parked call ended, and says whether that is news. For a
/// tool that remembers no results, the next such call is then a new request.
pub fn deliver(tables: &dyn Tables, tool: &Tool, record: &mut Record) -> state::Result<bool> {
    let Some(parked) = record.parked.as_mut().filter(|parked| !parked.delivered) else {
        return Ok(false);
    };
    parked.delivered = true;
    if tool.guards.remember_for.is_none() {
        record.release_key();
    }
    tables.put(record).map(|()| true)
}
