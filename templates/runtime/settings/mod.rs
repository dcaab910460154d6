//! Settings: the values baked in at generation, and what overrides them at start.

/// What the generator knew.
pub struct Baked {
    /// Keys that may be overridden at start. Values may still hold `{{placeholders}}`.
    pub defaults: &'static [(&'static str, &'static str)],
    /// Keys that shaped the code. Another value at start is an error.
    pub fixed: &'static [(&'static str, &'static str)],
    /// The placeholders that routes read, such as `{{acme.today}}`.
    pub values: &'static [&'static str],
}

pub struct Settings {}
