//! Scripts, as dash and bash parse them, with a kubeadm command after them.
#![no_main]

use bootcheck::judge::judge;
use bootcheck::model::Input;
use bootcheck::payload::Guest;

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(body: &[u8]) {
    judge(Input::new(
        &[b"#!/bin/sh\n", body, b"\nkubeadm join --config /a\n"].concat(),
        Some(Guest::Linux),
    ));
}
