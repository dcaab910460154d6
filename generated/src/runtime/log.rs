//! The log, on standard error. Cards and secrets are always masked, and an entry is one line.

use std::fmt::Display;
use std::io::Write;
use std::sync::atomic::{AtomicU8, Ordering};

use super::redact;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}

static LOWEST: AtomicU8 = AtomicU8::new(Level::Info as u8);

pub fn set_level(lowest: Level) {
    LOWEST.store(lowest as u8, Ordering::Relaxed);
}

/// Sends panics here, since the default hook would print their messages unmasked.
pub fn capture_panics() {
    std::panic::set_hook(Box::new(|panic| error(panic)));
}

pub fn debug(message: impl Display) {
    write(Level::Debug, "DEBUG", &message);
}

pub fn info(message: impl Display) {
    write(Level::Info, "INFO", &message);
}

pub fn warn(message: impl Display) {
    write(Level::Warn, "WARN", &message);
}

pub fn error(message: impl Display) {
    write(Level::Error, "ERROR", &message);
}

/// Masked, and with nothing that could move a terminal's cursor or reorder a line.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in redact::ALWAYS.text(text).chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders {
            line.extend(character.escape_default());
        } else {
            line.push(character);
        }
    }
    line
}

fn write(level: Level, label: &str, message: &dyn Display) {
    if level as u8 >= LOWEST.load(Ordering::Relaxed) {
        let now = jiff::Timestamp::now();
        let line = format!("{now:.3} {label:5} {}\n", printable(&message.to_string()));
        // With standard error closed there is nowhere to say so.
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}
