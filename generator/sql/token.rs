//! Splits SQL far enough to tell code from strings and comments.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// A keyword, name or number.
    Word,
    QuotedName,
    String,
    /// White space or a comment.
    Space,
    /// `${...}`.
    Simple,
    /// `{{...}}`.
    Placeholder,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    /// Without quotes.
    pub fn name(&self) -> &str {
        self.text.trim_matches(['"', '`', '[', ']'])
    }
}

/// Tokens whose texts add up to `sql`. What is never closed runs to the end.
pub fn tokens(mut sql: &str) -> impl Iterator<Item = Token<'_>> {
    std::iter::from_fn(move || {
        let first = sql.chars().next()?;
        let through = |start: usize, end: &str| {
            sql[start..].find(end).map_or(sql.len(), |at| start + at + end.len())
        };
        let run = |belongs: fn(char) -> bool| sql.find(|c| !belongs(c)).unwrap_or(sql.len());
        let (kind, length) = match first {
            '\'' => (Kind::String, quoted_length(sql, first)),
            '"' | '`' => (Kind::QuotedName, quoted_length(sql, first)),
            '[' => (Kind::QuotedName, through(1, "]")),
            '-' if sql.starts_with("--") => (Kind::Space, through(2, "\n")),
            '/' if sql.starts_with("/*") => (Kind::Space, through(2, "*/")),
            '$' if sql.starts_with("${") => (Kind::Simple, braced_length(sql)),
            '{' if sql.starts_with("{{") => (Kind::Placeholder, braced_length(sql)),
            _ if first.is_whitespace() => (Kind::Space, run(char::is_whitespace)),
            _ if is_word(first) => (Kind::Word, run(is_word)),
            _ => (Kind::Symbol, first.len_utf8()),
        };
        let (text, rest) = sql.split_at(length);
        sql = rest;
        Some(Token { kind, text })
    })
}

/// The tokens that mean something.
pub fn code(sql: &str) -> Vec<Token<'_>> {
    tokens(sql).filter(|token| token.kind != Kind::Space).collect()
}

/// Each token that is outside all parentheses, with its index. The outermost parentheses are outside.
pub fn outermost<'a, 'b>(tokens: &'b [Token<'a>]) -> impl Iterator<Item = (usize, &'b Token<'a>)> {
    let mut depth = 0_i32;
    tokens.iter().enumerate().filter(move |(_, token)| {
        depth -= i32::from(token.is(")"));
        let is_outside = depth == 0;
        depth += i32::from(token.is("("));
        is_outside
    })
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A doubled quote stands for one.
fn quoted_length(sql: &str, quote: char) -> usize {
    let mut end = 0;
    while sql[end..].starts_with(quote) {
        end = sql[end + 1..].find(quote).map_or(sql.len(), |at| end + at + 2);
    }
    end
}

fn braced_length(sql: &str) -> usize {
    let mut depth = 0;
    let end = sql.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == '}' && depth == 0
    });
    end.map_or(sql.len(), |at| at + 1)
}
