//! `baton log` and `baton search`, as whole processes, as a project's conversations grow in number.

use std::thread::sleep;
use std::time::Duration;

use baton_tests::{Caller, Folder, Json, Sandbox, assert_has, json};

use crate::measure::{Timings, daemon_mib, verdict};

const SIZES: [u32; 2] = [1000, 10_000];
const ROUNDS: usize = 50;
const TARGET_MS: f64 = 50.0;
const DAYS: u32 = 28;

const PARTS: [&str; 7] =
    ["ledger", "uploader", "cart", "mailer", "importer", "router", "scheduler"];
const CHANGES: [&str; 5] = ["retry", "cache", "validate", "paginate", "compress"];

/// Each command, with a part of what it must print.
const COMMANDS: [(&str, &str); 6] = [
    ("log --since yesterday", "cv_"),
    ("log --since 30d --all", "cv_"),
    ("search ticket500", "ticket500"),
    ("search why does the uploader retry", "uploader"),
    ("search tests pass", "cv_"),
    ("search src/ledger/mod.rs", "File: src/ledger/mod.rs"),
];

pub fn run(sandbox: &Sandbox) {
    let repo = sandbox.repo("shop");
    sandbox.baton("setup claude --yes").ok();
    let largest = std::env::var("BATON_LARGEST").ok().and_then(|size| size.parse().ok());
    let mut written = 0;
    for size in SIZES.map(|size| size.min(largest.unwrap_or(size))) {
        (written..size).for_each(|number| converse(&repo, number));
        written = size;
        wait_until_indexed(&repo, size);
        println!("{size} conversations; the daemon takes {:.0} MiB", daemon_mib(sandbox));
        for (command, expected) in COMMANDS {
            let mut timings = Timings::default();
            (0..ROUNDS)
                .for_each(|_| assert_has!(timings.time(|| repo.baton(command).ok()), expected));
            let met = verdict(timings.percentile(50) < TARGET_MS);
            println!("  {command:36} {timings}   under {TARGET_MS} ms: {met}");
        }
    }
}

pub fn converse(repo: &Folder, number: u32) {
    let chat = repo.chat(number);
    chat.minutes_ago(i64::from(number * 37 % (DAYS * 24 * 60)));
    for turn in 0..3 {
        let (part, change) = (PARTS[(number + turn) as usize % 7], CHANGES[number as usize % 5]);
        let file = repo.path.join(format!("src/{part}/mod.rs"));
        chat.asks(&format!(
            "For ticket{number}, make the {part} {change} its requests, and keep its interface"
        ));
        chat.uses(
            "Edit",
            json!({ "file_path": file, "old_string": "a", "new_string": "b" }),
            "Edited",
            false,
        );
        chat.runs("cargo test", 0, "test result: ok. 3 passed");
        chat.finishes(&format!("The {part} can now {change} its requests, and the tests pass."));
    }
}

pub fn wait_until_indexed(repo: &Folder, size: u32) {
    let is_read = || {
        repo.call("list_conversations", json!({ "limit": 1 })).number("left_out") + 1
            == u64::from(size)
    };
    let is_indexed = || repo.call("search", json!({ "query": "absent" }))["notice"].is_null();
    while !(is_read() && is_indexed() && repo.sandbox.status().number("pending_vectors") == 0) {
        sleep(Duration::from_secs(5));
    }
}
