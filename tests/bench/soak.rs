//! Light mixed load for a long time. Memory, file handles and the write-ahead log must level off.

use std::time::{Duration, Instant};

use baton_tests::load::{self, Kind};
use baton_tests::{Caller, Json, Sandbox, json};

use crate::measure::{mib, verdict};

const SAMPLES: u32 = 20;
const ROUND_EVERY: Duration = Duration::from_secs(1);
/// What is measured, and by how much its peak in the last quarter may exceed that in the second. The first is for
/// caches to fill.
const MEASURES: [(&str, f64); 4] =
    [("Memory, MiB", 4.0), ("File handles", 4.0), ("Threads", 4.0), ("WAL, MiB", 1.0)];

pub fn run(sandbox: &Sandbox) {
    let minutes = std::env::var("BATON_SOAK_MINUTES")
        .map_or(60, |text| text.parse().expect("a whole number"));
    let shop = sandbox.repo("shop");
    let (claude, ci) = (shop.agent("claude"), shop.keyed_agent("ci"));
    let pid = sandbox.status().number("pid");
    let (start, mut receipts, mut samples, mut round) = (Instant::now(), Vec::new(), Vec::new(), 0);

    println!("Minute  Entries{}", MEASURES.map(|(name, _)| format!("{name:>14}")).concat());
    for sample in 1..=SAMPLES {
        while start.elapsed() < Duration::from_secs(60) * minutes * sample / SAMPLES {
            round += 1;
            receipts.extend(load::write(sandbox, &Kind::ALL, 1));
            shop.write("notes.txt", format!("{round}"));
            claude.checkpoint(
                json!({ "objective": "Keep going", "next_action": format!("Round {round}") }),
            );
            claude.call("query_facts", json!({ "query": "note" }));
            ci.save("build", json!(round));
            if round % 10 == 0 {
                shop.agent("codex").resume(1000);
            }
            std::thread::sleep((ROUND_EVERY * round).saturating_sub(start.elapsed()));
        }
        let (minute, measured) = (start.elapsed().as_secs_f64() / 60.0, measure(sandbox, pid));
        let row = measured.map(|value| format!("{value:14.1}")).concat();
        println!("{minute:6.1} {:8}{row}", sandbox.entries());
        samples.push(measured);
    }

    println!();
    let quarters = Vec::from_iter(samples.chunks(samples.len() / 4));
    for (index, (name, slack)) in MEASURES.into_iter().enumerate() {
        let [early, late] = [quarters[1], quarters[3]]
            .map(|it| it.iter().map(|sample| sample[index]).fold(0.0, f64::max));
        let verdict = verdict(late <= early + slack);
        println!(
            "{name}: {early:.1} in the second quarter, {late:.1} in the last; at most {slack} more: {verdict}"
        );
    }
    load::assert_kept(sandbox, &receipts);
    assert_eq!(sandbox.status()["pid"], pid, "one daemon throughout");
    println!("{} writes were read back, and the log verifies.", receipts.len());
}

fn measure(sandbox: &Sandbox, pid: u64) -> [f64; 4] {
    let count =
        |what| std::fs::read_dir(format!("/proc/{pid}/{what}")).expect("the daemon").count() as f64;
    let wal = sandbox.data().join("baton.db-wal").metadata().expect("a write-ahead log").len();
    [
        mib(&format!("/proc/{pid}/status"), "VmRSS"),
        count("fd"),
        count("task"),
        wal as f64 / f64::from(1 << 20),
    ]
}
