//! Guests' logs, ovf-env.xml, Azure's errors and the Azure CLI's output.
#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| bootcheck_fuzz::run(input, read));

fn read(bytes: &[u8]) {
    bootcheck::files::evidence::recognise("evidence", bytes, &[]);
}
