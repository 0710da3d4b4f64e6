//! What calls and upkeep cost as the store grows, by words only; and how many writes many clients make together.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use baton_tests::{Caller, Folder, Json, Mcp, Sandbox, Value, json};

use crate::measure::{Timings, daemon_mib, verdict};

const SIZES: [usize; 3] = [10_000, 100_000, 1_000_000];
const ROUNDS: usize = 200;
const BATCH: usize = 100;
const CLIENTS: usize = 32;
const WORDS: usize = 5000;

pub fn run(sandbox: &Sandbox) {
    let largest = std::env::var("BATON_LARGEST").ok().and_then(|size| size.parse().ok());
    let shop = sandbox.home().folder("shop");
    shop.agent("claude").checkpoint(json!({ "objective": "Grow", "next_action": "Measure" }));
    println!(
        "entries  write  resume  search  list  start (ms)  verify  rebuild (s)  slowest write meanwhile (ms)  MiB  bytes each"
    );
    let mut stored = 0;
    for size in SIZES.into_iter().filter(|size| largest.is_none_or(|largest| *size <= largest)) {
        let agent = shop.agent("claude");
        while stored < size - ROUNDS {
            let facts = Vec::from_iter((stored..).take(BATCH).map(fact));
            agent.call("store_facts", json!({ "facts": facts }));
            stored += BATCH;
        }
        rest(sandbox);
        measure(&shop, &agent, stored);
        stored += ROUNDS;
    }
    together(&Sandbox::new(sandbox.binary()).home());
}

/// Words are as unevenly common as in prose: each tenfold of ranks is used equally often.
fn word(seed: usize) -> String {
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

fn fact(n: usize) -> Value {
    let value = Vec::from_iter((n * 16..).take(16).map(word)).join(" ");
    json!({ "entity": format!("service-{}", n % 1000), "key": format!("note-{n}"), "value": value })
}

/// Waits for the daemon to finish what follows a load.
fn rest(sandbox: &Sandbox) {
    let stat = format!("/proc/{}/stat", sandbox.status().number("pid"));
    let ticks = || {
        let stat = std::fs::read_to_string(&stat).expect("the daemon's times");
        stat.split(' ').skip(13).take(2).flat_map(str::parse::<u64>).sum::<u64>()
    };
    let mut before = 0;
    while std::mem::replace(&mut before, ticks()) + 2 < before {
        std::thread::sleep(Duration::from_millis(500));
    }
}

fn measure(shop: &Folder, agent: &Mcp, stored: usize) {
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
    let list = median(20, &|_| drop(shop.call("memory_browse", json!({}))));
    let memory = daemon_mib(sandbox);

    let (is_over, mut meanwhile) = (AtomicBool::new(false), Timings::default());
    let verify = median(1, &|_| drop(shop.baton("verify").ok())) / 1000.0;
    let rebuild = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Relaxed) {
                meanwhile.time(|| agent.save("meanwhile", json!(1)));
                std::thread::sleep(Duration::from_millis(200));
            }
        });
        let seconds = median(1, &|_| drop(shop.baton("rebuild").output())) / 1000.0;
        is_over.store(true, Relaxed);
        seconds
    });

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
}

fn together(home: &Folder) {
    const EACH: usize = 500;
    let agents = Vec::from_iter((0..CLIENTS).map(|n| home.agent(&format!("agent-{n}"))));
    agents.iter().for_each(|agent| drop(agent.save("first", json!(0))));
    let start = Instant::now();
    std::thread::scope(|scope| {
        for (n, agent) in agents.iter().enumerate() {
            scope.spawn(move || {
                (n * EACH..).take(EACH).for_each(|n| drop(agent.call("store_fact", fact(n))))
            });
        }
    });
    let rate = (CLIENTS * EACH) as f64 / start.elapsed().as_secs_f64();
    println!(
        "\n{CLIENTS} clients: {rate:.0} durable writes a second; 10,000: {}",
        verdict(rate >= 1e4)
    );
}
