//! What a hook costs as a whole process, in a clone of this repository.

use std::thread::sleep;
use std::time::Duration;

use baton_tests::{Caller, Folder, Json, Sandbox, Value, assert_has, json};

use crate::measure::{Timings, verdict};

const ROUNDS: usize = 300;
const RULES: usize = 50;
const TARGET_PRE_TOOL_MS: f64 = 3.0;
const TARGET_START_MS_OVER_GIT: f64 = 15.0;

pub fn run(sandbox: &Sandbox) {
    let (repo, stranger) = (sandbox.clone_of_baton(), sandbox.repo("stranger"));
    let codex = repo.agent("codex");
    for number in 0..RULES {
        let assertion = format!("Do not force-push to release/{number}");
        codex.call("declare_constraint", json!({ "assertion": assertion, "severity": "critical" }));
    }
    let pending: Vec<_> = (0..20).map(|step| format!("Convert table number {step}")).collect();
    codex.checkpoint(json!({ "objective": "Migrate the cart", "pending_work": pending }));
    // Git reads again any file that is as new as its index, which would flatter the comparison.
    sleep(Duration::from_millis(1100));
    repo.git("status").ok();

    let shell = |command| json!({ "tool_name": "Bash", "tool_input": { "command": command } });
    let (harmless, forbidden) = ("cargo test 2>&1 | tail", "git push -f origin release/9");
    let [mut git, mut start, mut quiet, mut unknown, mut denied, mut stop] =
        [(); 6].map(|()| Timings::default());
    // They take turns, so that other load on the machine falls on them alike.
    for round in 0..ROUNDS {
        git.time(|| repo.git("status").ok());
        assert_has!(hook(&repo, "start", round, json!({}), &mut start), "Migrate the cart");
        assert_eq!(hook(&repo, "pre-tool", round, shell(harmless), &mut quiet), "");
        assert_eq!(hook(&stranger, "pre-tool", round, shell(harmless), &mut unknown), "");
        assert_has!(hook(&repo, "pre-tool", round, shell(forbidden), &mut denied), "deny");
        assert_eq!(hook(&repo, "stop", round, json!({}), &mut stop), "");
    }
    assert!(!sandbox.data().join("hook-outages.jsonl").exists(), "a hook failed");

    println!("{RULES} rules and another agent's checkpoint, {ROUNDS} rounds");
    for (name, timings) in [
        ("git status", &git),
        ("start", &start),
        ("pre-tool, no objection", &quiet),
        ("pre-tool, unknown project", &unknown),
        ("pre-tool, denied", &denied),
        ("stop, nothing changed", &stop),
    ] {
        println!("  {name:26}{timings}");
    }
    let is_quick = [quiet, unknown, denied].iter().all(|it| it.percentile(50) < TARGET_PRE_TOOL_MS);
    println!("Pre-tool medians under {TARGET_PRE_TOOL_MS} ms: {}", verdict(is_quick));
    let over = start.percentile(50) - git.percentile(50);
    let met = verdict(over < TARGET_START_MS_OVER_GIT);
    println!("Start is {over:.2} ms over git status; under {TARGET_START_MS_OVER_GIT} ms: {met}");
}

fn hook(
    folder: &Folder,
    moment: &str,
    round: usize,
    fields: Value,
    timings: &mut Timings,
) -> String {
    let payload = fields.with(json!({ "session_id": round.to_string(), "cwd": folder.path }));
    let command =
        folder.baton("hook claude --timeout 60000").arg(moment).stdin(payload.to_string());
    timings.time(|| command.ok())
}
