//! Fails an input whose time is out of proportion to its length, or that holds too much memory.

pub mod grammar;

use std::alloc::System;
use std::time::{Duration, Instant};

#[global_allocator]
static MEMORY: cap::Cap<System> = cap::Cap::new(System, 64 << 20);

/// The judge's budget lets even a short payload unpack to this much work.
const ALLOWANCE: Duration = Duration::from_millis(1_500);
const FOR_EACH_BYTE: Duration = Duration::from_micros(20);
/// Quadratic work hides in an input that is short, so its middle is repeated up to this length.
const STRETCHED: usize = 60_000;

/// Runs `work` on the input, and now and then on a long input made of it.
pub fn run(input: &[u8], work: impl Fn(&[u8])) {
    timed(input, &work);
    if input.len() % 16 == 3 {
        let (start, rest) = input.split_at(input.len() / 2);
        let (middle, end) = rest.split_at(rest.len().min(1 + usize::from(input[0]) % 32));
        timed(
            &[start, &middle.repeat(STRETCHED / middle.len()), end].concat(),
            &work,
        );
    }
}

pub fn timed(input: &[u8], work: &impl Fn(&[u8])) {
    let limit = ALLOWANCE + FOR_EACH_BYTE * input.len() as u32;
    let is_slow = || {
        let began = Instant::now();
        work(input);
        began.elapsed() > limit
    };
    // Twice, so that a busy machine is not taken for a slow input.
    assert!(
        !(is_slow() && is_slow()),
        "{} bytes took longer than {limit:?}",
        input.len()
    );
}
