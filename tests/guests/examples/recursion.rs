//! Recurses without end, with frames in its own memory.

use std::hint::black_box;

fn descend(depth: u64) -> u64 {
    let frame = black_box([depth; 16]);
    if black_box(false) { 0 } else { descend(depth + 1) + black_box(frame)[0] }
}

gradebox_test_guests::on_cue!(|_| gradebox_sdk::Verdict::pass(descend(0).to_string()));
