//! The shared route `direct:self`. Closes */ a comment, and opens ''' a fence
//!
//! @generated from `names.yaml`, route `self`. Edit the spec, not this file.

use crate::runtime::prelude::*;

pub struct Output {
    pub x_y: String,
    pub x_y_2: String,
}

pub async fn run(
    _call: &mut Call,
    self_value: Option<&str>,
    args_value: &str,
) -> Result<Output> {
    let x_y = format!("{}!", text(&self_value));
    let x_y_2 = format!("{args_value}!");
    Ok(Output { x_y, x_y_2 })
}
