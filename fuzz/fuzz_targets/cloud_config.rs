//! YAML, commands and file bodies, as both guests read them.
#![no_main]

use bootcheck::payload::{Expectation, judge};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    judge(&[b"#cloud-config\n", body].concat(), None, Expectation::default());
});
