//! What 2 MiB of memory files add to the time of a search.

use std::thread::sleep;
use std::time::Duration;

use baton_tests::{Caller, Folder, Json, Sandbox, assert_has, json};

use crate::measure::{Timings, daemon_mib, verdict};

const FILE_BYTES: usize = 1 << 20;
const FACTS: usize = 1000;
const ROUNDS: usize = 200;
const ALLOWED_PERCENT: f64 = 10.0;
/// Long enough for the watcher to finish its checks.
const SETTLE: Duration = Duration::from_secs(5);

const PARTS: [&str; 7] =
    ["ledger", "uploader", "cart", "mailer", "importer", "router", "scheduler"];
const CHANGES: [&str; 5] = ["retry", "cache", "validate", "paginate", "compress"];
/// A rare word, a question, a word that is on every line, and one that is nowhere.
const QUERIES: [&str; 4] = ["ticket500", "why does the uploader retry", "requests", "zeppelin"];

pub fn run(sandbox: &Sandbox) {
    sandbox.configure("port = 0\n[init]\ndisk_limit_percent = 100\n");
    let repos = ["bare", "remembering"].map(|name| workspace(sandbox, name));
    let mut lines = (0..).map(|number| format!("- {}\n", sentence(number)));
    for name in ["MEMORY.md", "LEARNINGS.md"] {
        let mut text = String::new();
        while text.len() < FILE_BYTES {
            text.extend(lines.next());
        }
        repos[1].write(name, text);
    }
    repos[1].baton("init --check").ok();
    assert_has!(repos[1].baton("search ticket500").ok(), "MEMORY.md:501");
    while {
        sleep(SETTLE);
        sandbox.status().number("pending_vectors") > 0
    } {}
    println!("{FACTS} facts in each project; the daemon takes {:.0} MiB", daemon_mib(sandbox));

    let agents = repos.each_ref().map(|repo| repo.agent("claude"));
    for query in QUERIES {
        compare(&format!("baton search {query}"), |side| {
            drop(repos[side].baton("search").arg(query).ok())
        });
        for tool in ["search", "query_facts"] {
            compare(&format!("MCP {tool} {query}"), |side| {
                drop(agents[side].call(tool, json!({ "query": query })))
            });
        }
    }
}

fn sentence(number: usize) -> String {
    let (part, change) = (PARTS[number % 7], CHANGES[number % 5]);
    format!(
        "Since ticket{number}, the {part} has to {change} its requests, and keeps its interface."
    )
}

fn workspace(sandbox: &Sandbox, name: &str) -> Folder {
    let repo = sandbox.repo(name);
    repo.baton("init --adopt").ok();
    let fact = |number| json!({ "entity": "notes", "key": format!("n{number}"), "value": sentence(number) });
    for start in (0..FACTS).step_by(100) {
        repo.call(
            "store_facts",
            json!({ "facts": Vec::from_iter((start..start + 100).map(fact)) }),
        );
    }
    repo
}

/// The two projects take turns, so that other load on the machine falls on them alike.
fn compare(label: &str, search: impl Fn(usize)) {
    let mut timings = <[Timings; 2]>::default();
    for side in (0..2 * ROUNDS).map(|turn| turn % 2) {
        timings[side].time(|| search(side));
    }
    let [bare, with_files] = timings.map(|timings| timings.percentile(50));
    let percent = (with_files / bare - 1.0) * 100.0;
    let met = verdict(percent <= ALLOWED_PERCENT);
    println!(
        "{label:44} {bare:6.2} ms, with the files {with_files:6.2} ms ({percent:+.0}%): {met}"
    );
}
