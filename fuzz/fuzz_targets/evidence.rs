//! Guests' logs, ovf-env.xml, Azure's errors and the Azure CLI's output.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    bootcheck::diagnose::evidence::recognise("evidence", bytes, &[]);
});
