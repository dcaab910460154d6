//! What the guards say to a model. No text here tells it how to approve a call.

use std::fmt::Display;

use super::catalog::{APPROVAL_STATUS, REPEAT_OF};
use crate::runtime::state::{Record, rfc3339};

const NOTHING_CHANGED: &str = "It did not run, and nothing was changed.";

pub const INVALID_STATE: &str = "The request state is not valid: it has expired, was used before \
                                 or belongs to another call. Make the call again without it.";

pub fn disabled(tool: &str) -> String {
    format!("An operator has disabled {tool}. {NOTHING_CHANGED}")
}

pub fn not_allowed(tool: &str) -> String {
    format!("You are not allowed to make this call to {tool}. {NOTHING_CHANGED}")
}

pub fn unavailable(tool: &str, cause: impl Display) -> String {
    format!("{tool} is unavailable: {cause}. {NOTHING_CHANGED} Try again later.")
}

pub fn invalid_arguments(tool: &str, faults: &[String]) -> String {
    format!("Invalid arguments for {tool}:\n- {}", faults.join("\n- "))
}

pub fn key_reused(tool: &str) -> String {
    format!(
        "This idempotency_key was used for a call to {tool} with other arguments. Give a new call \
         a new key. {NOTHING_CHANGED}"
    )
}

pub fn waiting(record: &Record, is_news: bool) -> String {
    let Record { tool, id, expires, .. } = record;
    let opening = if is_news { "The" } else { "Still waiting. The" };
    format!(
        "{opening} call to {tool} has not run: it is waiting for approval until {}, with the handle \
         {id}. To hear the outcome, give that handle to {APPROVAL_STATUS} or make the same call \
         again. Neither makes a second request.",
        rfc3339(*expires)
    )
}

pub fn approved(Record { tool, id, approver, .. }: &Record) -> String {
    let by = approver.as_deref().unwrap_or_default();
    format!(
        "The call to {tool} ({id}) was approved by {by} and has not run yet. Ask again shortly."
    )
}

pub fn running(tool: &str) -> String {
    format!(
        "This call to {tool} was made before and is still running. It was not started again. Make \
         the same call later to get its result."
    )
}

pub fn rejected(tool: &str, by: &str, reason: &str) -> String {
    format!("The call to {tool} was rejected by {by}: {reason}. {NOTHING_CHANGED}")
}

pub fn expired(Record { tool, id, .. }: &Record) -> String {
    format!("The request to approve the call to {tool} ({id}) expired. {NOTHING_CHANGED}")
}

pub fn outdated(Record { tool, .. }: &Record, why: &str) -> String {
    format!("The call to {tool} was approved, but {why}. {NOTHING_CHANGED}")
}

pub fn unknown(Record { tool, id, .. }: &Record, failure: Option<&str>) -> String {
    let what = failure.unwrap_or("The server stopped while this call was running.");
    format!(
        "{what}\n\nThe call to {tool} ({id}) may have happened, in whole or in part. Look up what \
         it was to change, or ask the user to check, before you try again."
    )
}

pub fn repeated(id: &str) -> String {
    format!(
        "The same call was made before, so it did not run again: the answer above is the first \
         call's. {}",
        how_to_repeat(id)
    )
}

pub fn how_to_repeat(id: &str) -> String {
    format!(
        "Only if the user wants it made once more, add \"{REPEAT_OF}\": \"{id}\" to the arguments."
    )
}
