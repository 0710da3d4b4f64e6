//! Facts to fill a store with, the same on every run.

use std::ops::Range;

use baton_tests::{Caller, Value, json};

const WORDS: usize = 5000;
const BATCH: usize = 100;

/// Words are as unevenly common as in prose: each tenfold of ranks is used equally often.
pub fn word(seed: usize) -> String {
    let fraction = (seed as u64)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        .rotate_left(23)
        .wrapping_mul(0xbf58_476d_1ce4_e5b9)
        >> 40;
    let rank = (WORDS as f64).powf(fraction as f64 / f64::from(1 << 24)) as usize;
    let syllable =
        |n: usize| format!("{}{}", &"bdfgklmnprstvz"[n % 14..][..1], &"aiou"[n / 14 % 4..][..1]);
    [rank, rank / 56, rank / 3136].map(syllable).concat()
}

pub fn fact(n: usize) -> Value {
    let value = Vec::from_iter((n * 16..).take(16).map(word)).join(" ");
    json!({ "entity": format!("service-{}", n % 1000), "key": format!("note-{n}"), "value": value })
}

pub fn store(agent: &impl Caller, numbers: Range<usize>) {
    store_in_batches(agent, numbers, BATCH);
}

pub fn store_in_batches(agent: &impl Caller, numbers: Range<usize>, batch: usize) {
    for first in numbers.clone().step_by(batch) {
        let facts = Vec::from_iter((first..numbers.end).take(batch).map(fact));
        agent.call("store_facts", json!({ "facts": facts }));
    }
}
