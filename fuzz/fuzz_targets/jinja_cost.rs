//! Generated jinja templates that build large values.
#![no_main]

use bootcheck::judge::judge;
use bootcheck::model::Input;
use bootcheck_fuzz::grammar::JINJA;

libfuzzer_sys::fuzz_target!(|choices: &[u8]| {
    let start = "## template: jinja\n#cloud-config\n{% set a=[1] %}{% set b='x' %}{% set c=2 %}a: ";
    let payload = start.to_owned() + &JINJA.template(choices);
    bootcheck_fuzz::timed(choices, &|_| {
        drop(judge(Input::new(payload.as_bytes(), None)))
    });
});
