//! The table of a comparison, in Markdown.

pub struct Row {
    pub measure: &'static str,
    pub value: f64,
    pub goal: Goal,
}

/// For the ratio of our figure to the peer's.
#[derive(Clone, Copy)]
pub enum Goal {
    /// At most one part in this many.
    OneIn(u8),
    AtLeastEqual,
}

/// `ours` and `theirs` hold the same measures, in the same order.
pub fn compare(peer: &str, ours: &[Row], theirs: &[Row]) {
    println!("| Measure | Generated | {peer} | Ratio | Goal | Met |\n|---|--:|--:|--:|---|---|");
    for (Row { measure, value, goal }, theirs) in ours.iter().zip(theirs) {
        let ratio = value / theirs.value;
        let (goal, is_met) = match *goal {
            Goal::OneIn(parts) => (format!("1/{parts}"), ratio * f64::from(parts) <= 1.0),
            Goal::AtLeastEqual => ("1 or more".to_owned(), ratio >= 1.0),
        };
        let ratio =
            if ratio < 0.5 { format!("1/{:.1}", 1.0 / ratio) } else { format!("{ratio:.2}") };
        let met = if is_met { "yes" } else { "no" };
        println!(
            "| {measure} | {} | {} | {ratio} | {goal} | {met} |",
            figure(*value),
            figure(theirs.value)
        );
    }
}

fn figure(value: f64) -> String {
    format!("{value:.*}", usize::from(value < 100.0))
}
