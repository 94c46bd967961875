//! YAML, commands and file bodies, as both guests read them.
#![no_main]

use bootcheck::judge::judge;
use bootcheck::model::Input;

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(body: &[u8]) {
    judge(Input::new(&[b"#cloud-config\n", body].concat(), None));
}
