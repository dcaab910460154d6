//! Diagnostics as a person or a program reads them.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Renderer, Snippet};
use serde_json::json;

use super::{Code, Diagnostic};
use crate::source::{File, Sources, Span};

impl Diagnostic {
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = if self.is_error { Level::ERROR } else { Level::WARNING };
        let mut group =
            Group::with_title(level.primary_title(printable(&self.message)).id(self.code.name()));

        let primary = self.span.map(|span| (span, AnnotationKind::Primary, None));
        let related = self
            .related
            .as_ref()
            .map(|(span, label)| (*span, AnnotationKind::Context, Some(label)));
        let places: Vec<_> = primary.into_iter().chain(related).collect();
        let mut files: Vec<_> = places.iter().map(|(span, ..)| sources.file(span.file)).collect();
        files.dedup_by_key(|file| file.id);
        for file in &files {
            let here = || places.iter().filter(|(span, ..)| span.file == file.id);
            let (start, snippet) =
                excerpt(file, here().map(|(span, ..)| *span), self.code == Code::BakedSecret);
            group = group.element(snippet.annotations(here().map(|(span, kind, label)| {
                let range = span.start as usize - start..span.end as usize - start;
                kind.span(range).label(label.map(|label| printable(label)))
            })));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }

    pub fn to_json(&self, sources: &Sources) -> serde_json::Value {
        let file = self.span.map(|span| sources.file(span.file));
        let position =
            self.span.zip(file.as_ref()).map(|(span, file)| file.line_and_column(span.start));
        json!({
            "severity": if self.is_error { "error" } else { "warning" },
            "code": self.code.name(),
            "message": self.message,
            "file": file.map(|file| file.path.display().to_string()),
            "line": position.map(|(line, _)| line),
            "column": position.map(|(_, column)| column),
            "help": self.help,
        })
    }
}

/// The lines that hold `spans`, and their offset. The renderer's cost grows with what it is given.
fn excerpt(
    file: &File,
    spans: impl Iterator<Item = Span>,
    hide_rest: bool,
) -> (usize, Snippet<'_, Annotation<'_>>) {
    let (first, last) = spans.fold((file.text.len(), 0), |(first, last), span| {
        (first.min(span.start as usize), last.max(span.end as usize))
    });
    let start = file.text[..first].rfind('\n').map_or(0, |at| at + 1);
    let end = if hide_rest {
        last
    } else {
        file.text[last..].find('\n').map_or(file.text.len(), |at| last + at)
    };
    let snippet = Snippet::source(&file.text[start..end])
        .line_start(file.line_and_column(start as u32).0)
        .path(printable(&file.path.display().to_string()));
    (start, snippet)
}

/// Text with no character that a terminal would obey, but for line ends and tabs.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' && c != '\t' {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}
