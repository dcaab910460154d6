//! The settings that were known at generation. No secret is among them. @generated

use crate::runtime::settings::Baked;

pub const BAKED: Baked = Baked {
    defaults: &[("cameleer.api.library.auth.staffKey", "{{env:LIBRARY_STAFF_KEY}}")],
    fixed: &[("cameleer.api.library.exclude", "closeAccount")],
    values: &[],
};
