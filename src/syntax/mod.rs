//! Parsers that take text as its real readers take it. Text in, trees out.

pub mod go_quoting;
pub mod go_template;
pub mod go_values;
pub mod gzip;
pub mod jinja;
pub mod mime;
pub mod names;
pub mod pem;
pub mod python;
pub mod shell;
pub mod variables;
pub mod yaml;

/// Put in the place of a value that only the VM or a later tool knows.
/// No rule takes it for a fault.
pub const STAND_IN: &str = "bootcheck-stand-in";
