//! What a generated server holds, in a few lines.

use crate::ir::{Program, Tool};

const MAX_NAMES: usize = 8;

pub fn summary(program: &Program) -> String {
    let count =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let writes = program.tools.iter().filter(|tool| tool.effects.first_write().is_some()).count();
    let mut parts = vec![format!(
        "{} ({} read, {writes} write)",
        count(program.tools.len(), "tool"),
        program.tools.len() - writes
    )];
    let skipped = program.apis.iter().map(|api| api.skipped).sum();
    let others = [
        (program.resources.len(), "resource"),
        (program.prompts.len(), "prompt"),
        (skipped, "skipped operation"),
    ];
    parts.extend(
        others
            .into_iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, noun)| count(number, noun)),
    );

    let mut lines = vec![format!("{}: {}", program.name, parts.join(", "))];
    let mut list = |label: &str, belongs: fn(&Tool) -> bool| {
        let names: Vec<_> = program
            .tools
            .iter()
            .filter(|tool| belongs(tool))
            .map(|tool| tool.listing.name.as_str())
            .collect();
        let shown = match names.split_at_checked(MAX_NAMES) {
            Some((first, more @ [_, ..])) => {
                format!("{} and {} more", first.join(", "), more.len())
            }
            _ => names.join(", "),
        };
        lines.extend((!names.is_empty()).then(|| format!("  {label}: {shown}")));
    };
    list("the user approves", |tool| {
        tool.needs_approval() && tool.guards.approval_endpoint.is_none()
    });
    list("an operator approves", |tool| tool.guards.approval_endpoint.is_some());
    list("write without approval", |tool| {
        tool.effects.first_write().is_some() && !tool.needs_approval()
    });
    lines.extend(
        program.discovery.then(|| "  clients find the tools through search_tools".to_owned()),
    );
    lines.join("\n")
}
