//! The settings that were known at generation. No secret is among them. @generated

use crate::runtime::settings::Baked;

pub const BAKED: Baked = Baked {
    defaults: &[],
    fixed: &[],
    values: &[],
};
