//! Any text, searched for planted instructions and for secrets.
#![no_main]

use baton_fuzz::seeds;
use baton_guard::{scan, secrets};

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let text = String::from_utf8_lossy(data);
    scan::scan(&text);
    secrets::mask(&text);
});

fn plant() {
    let files = ["honest", "poisoned"];
    let samples = files.map(|name| seeds::text(&format!("crates/guard/tests/scan/{name}.txt")));
    let secrets = seeds::text("crates/guard/src/secrets/tests.rs");
    seeds::plant(samples.concat().split("\n=== ").chain(secrets.split("\n\n")));
}
