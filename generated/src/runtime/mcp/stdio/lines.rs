//! Lines of input, none of which may take more memory than the limit.

use regex::bytes::Regex;
use rmcp::model::RequestId;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

use crate::runtime::log;
use crate::runtime::mcp::content::too_large;

/// How much of each end of an oversized line is searched for its id.
const END_SIZE: usize = 512;

pub enum Line {
    /// With its line break.
    Whole(Vec<u8>),
    TooLong {
        refusal: String,
    },
}

pub struct Lines<R> {
    input: R,
    limit: usize,
}

impl<R: AsyncBufRead + Unpin> Lines<R> {
    pub fn new(input: R, limit: usize) -> Self {
        Self { input, limit }
    }

    pub async fn next(&mut self) -> Option<Line> {
        let mut line = Vec::new();
        if self.read(&mut line).await {
            return (!line.is_empty()).then(|| {
                // A script's last line may lack its break.
                line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
                Line::Whole(line)
            });
        }
        let mut is_over = false;
        while !is_over {
            if line.len() > 2 * END_SIZE {
                line.drain(END_SIZE..line.len() - END_SIZE);
            }
            is_over = self.read(&mut line).await;
        }
        Some(Line::TooLong { refusal: too_large(id_at_either_end(&line), self.limit) })
    }

    /// Appends to `line`, and tells whether it ended within the limit.
    async fn read(&mut self, line: &mut Vec<u8>) -> bool {
        match (&mut self.input).take(self.limit as u64 + 1).read_until(b'\n', line).await {
            Ok(length) => length <= self.limit || line.ends_with(b"\n"),
            Err(error) => {
                log::error(format_args!("cannot read standard input: {error}"));
                true
            }
        }
    }
}

/// Clients write the id before the parameters or after them. Without it they would wait in vain.
fn id_at_either_end(line: &[u8]) -> Option<RequestId> {
    const ID: &str = r#""id"\s*:\s*(-?[0-9]+|"[^"\\]*")"#;
    const OTHER: &str = r#""(?:jsonrpc|method)"\s*:\s*"[^"\\]*""#;
    let first = format!(r"(?-u)^\s*\{{\s*(?:{OTHER}\s*,\s*)*{ID}\s*,");
    let last = format!(r"(?-u),\s*{ID}\s*(?:,\s*{OTHER}\s*)*\}}\s*$");
    [first, last].iter().find_map(|pattern| {
        let found = Regex::new(pattern).ok()?.captures(line)?;
        serde_json::from_slice(&found[1]).ok()
    })
}
