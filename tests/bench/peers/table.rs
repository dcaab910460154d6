//! The table of goals, in Markdown.

use crate::support::figure;

pub struct Row {
    pub measure: &'static str,
    pub ours: f64,
    pub goal: Goal,
    /// Its name, and its figure.
    pub peer: Option<(&'static str, f64)>,
}

/// For the ratio of our figure to the peer's. Where there is no peer, for the figure itself.
#[derive(Clone, Copy)]
pub enum Goal {
    /// At most one part in this many.
    OneIn(u8),
    AtMost(f64),
    AtLeast(f64),
}

pub fn print(rows: &[Row]) {
    println!("| Measure | Generated | Peer | Its figure | Ratio | Goal | Met |");
    println!("|---|--:|---|--:|--:|---|---|");
    for &Row { measure, ours, goal, peer } in rows {
        let judged = peer.map_or(ours, |(_, theirs)| ours / theirs);
        let (goal, is_met) = match goal {
            Goal::OneIn(parts) => (format!("1/{parts}"), judged * f64::from(parts) <= 1.0),
            Goal::AtMost(most) => (format!("{most} or less"), judged <= most),
            Goal::AtLeast(least) => (format!("{least} or more"), judged >= least),
        };
        let comparison = match peer {
            Some((name, theirs)) => format!("{name} | {} | {}", figure(theirs), ratio(judged)),
            None => "| |".to_owned(),
        };
        let met = if is_met { "yes" } else { "no" };
        println!("| {measure} | {} | {comparison} | {goal} | {met} |", figure(ours));
    }
}

fn ratio(value: f64) -> String {
    if value < 0.5 { format!("1/{:.1}", 1.0 / value) } else { format!("{value:.2}") }
}
