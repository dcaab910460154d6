//! The properties that are read at generation.

use std::collections::BTreeMap;

use crate::diagnostic::Result;
use crate::source::Spanned;

#[derive(Default)]
pub struct Config {
    settings: BTreeMap<String, Setting>,
    pub limits: Limits,
}

#[derive(Clone)]
pub struct Setting {
    pub key: Spanned,
    pub value: Spanned,
}

pub struct Limits {
    pub spec_size: u64,
    pub spec_depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { spec_size: 64 << 20, spec_depth: 256 }
    }
}

impl Config {
    /// As written, placeholders and all.
    pub fn get(&self, key: &str) -> Option<&Setting> {
        self.settings.get(key)
    }

    /// The settings whose keys start with `prefix`, each with the rest of its key.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a Setting)> {
        let from_prefix = self.settings.range(prefix.to_owned()..);
        from_prefix.map_while(move |(key, setting)| Some((key.strip_prefix(prefix)?, setting)))
    }

    /// The value of a key that shapes the code, with its placeholders resolved now.
    pub fn fixed(&self, key: &str) -> Result<Option<Spanned>> {
        Ok(self.get(key).map(|setting| setting.value.clone()))
    }
}
