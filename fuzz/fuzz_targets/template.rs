//! The jinja recogniser and both ways of rendering.
#![no_main]

use bootcheck::judge::judge;
use bootcheck::model::Input;

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(body: &[u8]) {
    judge(Input::new(
        &[b"## template: jinja\n#cloud-config\n", body].concat(),
        None,
    ));
}
