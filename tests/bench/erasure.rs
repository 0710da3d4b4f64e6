//! Erasing one fact in a large store: the memory that it adds to the daemon, and how long writes wait.

use baton_tests::{Caller, Json, Sandbox, json};

use crate::measure::{daemon_mib, mib, verdict, writes_during};

const STORE_BYTES: u64 = 1 << 30;
const STATE_BYTES: usize = 4_000_000;
const TARGET_MIB: f64 = 64.0;

pub fn run(sandbox: &Sandbox) {
    let project = sandbox.repo("shop");
    let fact =
        project.call("store_fact", json!({ "entity": "api", "key": "pin", "value": "zanzibar" }));
    let size = || sandbox.data().join("baton.db").metadata().expect("the database").len();
    let (filler, state) = (sandbox.socket(Some("filler")), " ".repeat(STATE_BYTES));
    for number in (0..).take_while(|_| size() < STORE_BYTES) {
        filler.save(&format!("large-{number}"), json!({ "text": state }));
    }
    // A new daemon, whose peak is not that of the filling.
    sandbox.stop();
    let agent = project.agent("claude");
    agent.save("meanwhile", json!(0));
    let before = daemon_mib(sandbox);

    let erase = || drop(project.baton("erase --yes").arg(fact.text("fact_id")).ok());
    let (seconds, writes) = writes_during(&agent, erase);
    let added = mib(&format!("/proc/{}/status", sandbox.status().number("pid")), "VmHWM") - before;
    println!("Erasing one fact in a store of {} MiB took {seconds:.1} s", size() >> 20);
    println!("Writes meanwhile: {writes}");
    println!(
        "It added {added:.1} MiB to the daemon; under {TARGET_MIB}: {}",
        verdict(added < TARGET_MIB)
    );
}
