//! Guests' logs, ovf-env.xml, Azure's errors and the Azure CLI's output.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    bootcheck::files::evidence::recognise("evidence", bytes, &[]);
});
