//! What `check_lineage` costs on one long history, over stdio MCP, and what carrying that history elsewhere costs.

use std::time::Instant;

use baton_tests::{Caller, Json, Sandbox, json};

use crate::measure::{Timings, verdict};

const CHECKPOINTS: u64 = 10_000;
const ROUNDS: usize = 50;
const TARGET_MS: f64 = 100.0;

pub fn run(sandbox: &Sandbox) {
    // Without git, the history is written sooner.
    let project = sandbox.home().folder("project");
    let agent = project.agent("claude");
    let mut last = json!({});
    for step in 0..CHECKPOINTS {
        last =
            agent.checkpoint(json!({ "objective": "Convert", "summary": format!("Step {step}") }));
    }

    let mut timings = Timings::default();
    for _ in 0..ROUNDS {
        let work = json!({ "work_id": last["work_id"] });
        let lineage = timings.time(|| agent.call("check_lineage", work));
        assert_eq!((&lineage["ok"], lineage.number("checkpoints")), (&json!(true), CHECKPOINTS));
    }
    let verdict = verdict(timings.percentile(99) < TARGET_MS);
    println!("check_lineage on {CHECKPOINTS} checkpoints: {timings}; under {TARGET_MS}: {verdict}");

    let (file, other) = (sandbox.path("all.jsonl"), Sandbox::new(sandbox.binary()));
    for (machine, command) in [(sandbox, "export"), (&other, "verify"), (&other, "import")] {
        let start = Instant::now();
        machine.baton(command).arg(&file).ok();
        println!("baton {command} FILE: {:.2} s", start.elapsed().as_secs_f64());
    }
}
