//! A tool as a front end hands it over.

use crate::config::Setting;
use crate::ir::Tool;

pub struct Draft {
    /// With default guards, and the hints that hold unless an option says otherwise.
    pub tool: Tool,
    /// The tool options that the spec gives it, such as `approval`.
    pub options: Vec<Setting>,
}
