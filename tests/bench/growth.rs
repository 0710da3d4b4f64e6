//! Whether calls slow down as a store is used: with ten times as much of everything, and with many versions of a fact.

use std::cell::Cell;

use baton_tests::{Caller, Folder, Json, Mcp, Sandbox, Value, assert_has, json};
use jiff::{SignedDuration, Timestamp};

use crate::facts::{store, word};
use crate::finding::{converse, wait_until_indexed};
use crate::measure::{compare, rest};

const SCALES: [usize; 2] = [1, 10];
const VERSIONS: [usize; 2] = [100, 10_000];

pub fn run(sandbox: &Sandbox) {
    let fresh = || Sandbox::new(sandbox.binary());
    let shops = SCALES.map(|scale| well_used(&fresh(), scale));
    let labels = shops.each_ref().map(|shop| format!("{} entries", shop.sandbox.entries()));
    let agents = shops.each_ref().map(|shop| shop.agent("codex"));
    compare("resume", &labels, 1.5, |which| assert_has!(agents[which].resume(1000), "wk_"));
    compare("doctor", &labels, 2.0, |which| drop(shops[which].baton("doctor").ok()));

    let start = Timestamp::now();
    let since = |n: usize| start + SignedDuration::from_secs(n as i64);
    versions("A new value", &fresh, |n| json!({ "value": format!("build {n}") }));
    versions(
        "A dated value",
        &fresh,
        |n| json!({ "value": format!("build {n}"), "valid_from": since(n).to_string() }),
    );
    versions("The same value", &fresh, |_| json!({ "value": "green" }));
}

/// A project without git, whose constant cost could hide a growing one. At scale 1 it is about a month of busy use.
fn well_used(sandbox: &Sandbox, scale: usize) -> Folder {
    let shop = sandbox.home().folder("shop");
    sandbox.baton("setup claude --yes").ok();
    let claude = shop.agent("claude");
    let text = |n: usize| Vec::from_iter((n * 8..).take(8).map(word)).join(" ");
    store(&claude, 0..2000 * scale);
    for n in 0..3 * scale {
        let other = sandbox.home().folder(format!("other-{n}"));
        other.agent("claude").checkpoint(json!({ "objective": text(n) }));
    }
    for n in 0..10 * scale {
        let assertion = format!("Never run tool{n}");
        claude
            .call("declare_constraint", json!({ "assertion": assertion, "severity": "critical" }));
    }
    for n in 0..50 * scale {
        let session = format!("session-{n}");
        claude.save(&session, json!(text(n)));
        claude.call("artefact_put", json!({ "text": text(n) }));
        let case =
            json!({ "task": text(n), "action": "Tried", "outcome": "Failed", "success": false });
        claude.call("record_case", case);
        if n % 10 == 0 {
            let handoff = claude.call("create_handoff", json!({ "session_id": session }));
            shop.agent("gemini")
                .call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
        }
        // One work item in ten is left open.
        for status in ["working", "working", if n % 10 == 0 { "working" } else { "done" }] {
            claude.checkpoint(json!({
                "session_id": format!("work-{n}"),
                "objective": text(n),
                "next_action": text(n + 1),
                "status": status,
            }));
        }
    }
    let conversations = 100 * scale as u32;
    (0..conversations).for_each(|number| converse(&shop, number));
    wait_until_indexed(&shop, conversations);
    rest(sandbox);
    shop
}

/// Compares writes to a fact that has few versions with writes to one that has many. `fields` gives the n-th write.
fn versions(name: &str, fresh: &dyn Fn() -> Sandbox, fields: impl Fn(usize) -> Value) {
    let writers = VERSIONS.map(|_| (fresh().home().agent("claude"), Cell::new(0)));
    let write = |(agent, written): &(Mcp, Cell<usize>)| {
        let fact = fields(written.replace(written.get() + 1));
        agent.call("store_fact", fact.with(json!({ "entity": "ci", "key": "status" })));
    };
    for (writer, versions) in writers.iter().zip(VERSIONS) {
        (0..versions).for_each(|_| write(writer));
    }
    let labels = VERSIONS.map(|versions| format!("{versions} writes"));
    compare(name, &labels, 1.5, |which| write(&writers[which]));
}
