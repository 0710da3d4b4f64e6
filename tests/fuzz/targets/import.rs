//! Another tool's memory as JSON, or notes in Markdown.
#![no_main]

use std::sync::LazyLock;

use baton_fuzz::{Store, json, seeds};
use serde_json::json;

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    json::mutate(data, size, room, seed)
});

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    static STORE: LazyLock<Store> = LazyLock::new(Store::empty);
    let path = STORE.file("notes.md", data);
    STORE.call(None, "import", json!({ "path": path, "dry_run": true }));
});

fn plant() {
    let tests = "crates/core/src/transfer/import/tests.rs";
    let source = seeds::text(tests);
    let texts = source.split('"').filter(|text| text.contains("\\n"));
    seeds::plant(texts.map(|text| text.replace("\\n", "\n")).chain(seeds::quoted_in(tests)).chain([
        json!({ "memories": [{ "content": "Fires at 1240", "tags": ["kiln"], "created_at": 1.7e9 }] }).to_string(),
        json!({ "entities": [{ "name": "kiln", "observations": ["hot"] }], "relations": [] }).to_string(),
    ]));
}
