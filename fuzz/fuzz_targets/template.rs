//! The jinja recogniser and both ways of rendering.
#![no_main]

use bootcheck::payload::{Expectation, judge};

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    judge(&[b"## template: jinja\n#cloud-config\n", body].concat(), None, Expectation::default());
});
