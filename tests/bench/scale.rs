//! What calls and upkeep cost as the store grows, by words only.

use baton_tests::{Caller, Folder, Mcp, Sandbox, json};

use crate::facts::{fact, store_in_batches, word};
use crate::measure::{Timings, daemon_mib, rest, verdict, writes_during};

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];
/// The most facts that one call may store. Large commits fill a large store several times faster than small ones.
const BATCH: usize = 5000;
const ROUNDS: usize = 200;
const UPKEEP_RATIO: f64 = 11.0;

pub fn run(sandbox: &Sandbox) {
    let largest = std::env::var("BATON_LARGEST").ok().and_then(|size| size.parse().ok());
    let shop = sandbox.home().folder("shop");
    shop.agent("claude").checkpoint(json!({ "objective": "Grow", "next_action": "Measure" }));
    println!(
        "entries  write  resume  search  list  start (ms)  verify  rebuild (s)  slowest write meanwhile (ms)  MiB  bytes each"
    );
    let (mut stored, mut upkeep) = (0, Vec::new());
    for size in SIZES.into_iter().filter(|size| largest.is_none_or(|largest| *size <= largest)) {
        let agent = shop.agent("claude");
        store_in_batches(&shop.socket(Some("claude")), stored..size - ROUNDS, BATCH);
        rest(sandbox);
        upkeep.push(measure(&shop, &agent, size - ROUNDS));
        stored = size;
    }
    if let [.., smaller, larger] = upkeep[..] {
        for (name, ratio) in
            [("Verify", larger[0] / smaller[0]), ("Rebuild", larger[1] / smaller[1])]
        {
            let met = verdict(ratio <= UPKEEP_RATIO);
            println!(
                "{name} grew {ratio:.1} times in the last step; at most {UPKEEP_RATIO}: {met}"
            );
        }
    }
}

/// Prints one row, and returns the seconds that verifying and rebuilding took.
fn measure(shop: &Folder, agent: &Mcp, stored: usize) -> [f64; 2] {
    let sandbox = &shop.sandbox;
    let median = |rounds: usize, action: &dyn Fn(usize)| {
        let mut timings = Timings::default();
        (0..rounds).for_each(|round| timings.time(|| action(round)));
        timings.percentile(50)
    };
    let write = median(ROUNDS, &|n| drop(agent.call("store_fact", fact(stored + n))));
    let resume = median(ROUNDS, &|_| drop(agent.resume(1000)));
    let query = |n: usize| json!({ "query": format!("{} {}", word(n), word(n + ROUNDS)) });
    let search = median(ROUNDS, &|n| drop(agent.call("query_facts", query(n))));
    let list = median(20, &|_| drop(shop.call("memory_browse", json!({ "kind": "fact" }))));
    let memory = daemon_mib(sandbox);

    let verify = median(1, &|_| drop(shop.baton("verify").ok())) / 1000.0;
    let (rebuild, meanwhile) = writes_during(agent, || drop(shop.baton("rebuild").ok()));

    let mut starts = Timings::default();
    for _ in 0..5 {
        sandbox.stop();
        starts.time(|| shop.agent("claude").resume(1000));
    }
    let entries = sandbox.entries();
    let bytes = sandbox.data().join("baton.db").metadata().expect("the database").len() / entries;
    let (start, slowest) = (starts.percentile(50), meanwhile.percentile(100));
    println!(
        "{entries:7}  {write:5.2}  {resume:6.2}  {search:6.2}  {list:4.1}  {start:10.1}  {verify:6.1}  {rebuild:11.1}  {slowest:28.1}  {memory:3.0}  {bytes:10}"
    );
    [verify, rebuild]
}
