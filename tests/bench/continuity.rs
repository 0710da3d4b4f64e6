//! What stopping and carrying on cost, over stdio MCP in a clone of this repository.

use std::thread::sleep;
use std::time::Duration;

use baton_tests::{Caller, Folder, Sandbox, Value, assert_has, json};

use crate::measure::{Timings, daemon_mib, verdict};

const ROUNDS: usize = 300;
const CHANGED_FILES: usize = 10;
const CHECKPOINT_BYTES: usize = 3000;
const TARGET_MS_OVER_GIT: f64 = 2.0;
const TARGET_IDLE_MIB: f64 = 25.0;

pub fn run(sandbox: &Sandbox) {
    let repo = sandbox.clone_of_baton();
    let tracked = repo.git("ls-files").ok();
    sandbox.status();
    idle_memory(sandbox, "after starting");

    println!("\nA clean tree of {} files, {ROUNDS} rounds", tracked.lines().count());
    rounds(&repo);

    for file in tracked.lines().filter(|file| file.ends_with(".rs")).take(CHANGED_FILES) {
        repo.write(file, repo.read(file) + "// Changed.\n");
    }
    println!("\nWith {CHANGED_FILES} files changed, {ROUNDS} more rounds");
    rounds(&repo);

    println!();
    idle_memory(sandbox, "after all rounds");
}

/// The three actions take turns, so that other load on the machine falls on them alike.
fn rounds(repo: &Folder) {
    // Git reads again any file that is as new as its index, which would flatter the comparison.
    sleep(Duration::from_millis(1100));
    repo.git("status").ok();

    let (writer, reader) = (repo.agent("claude"), repo.agent("codex"));
    let [mut git, mut checkpoint, mut resume] = <[Timings; 3]>::default();
    for round in 0..ROUNDS {
        let (status, notes) = (repo.git("status"), notes(round));
        git.time(|| status.ok());
        checkpoint.time(|| writer.checkpoint(notes));
        assert_has!(resume.time(|| reader.resume(1000)), format!("batch {round} "));
    }

    println!("  git status               {git}");
    for (name, timings) in [("checkpoint of 3 KB", checkpoint), ("resume by another agent", resume)]
    {
        let over = timings.percentile(50) - git.percentile(50);
        let verdict = verdict(over <= TARGET_MS_OVER_GIT);
        println!(
            "  {name:24} {timings}   {over:+.2} ms on git; at most {TARGET_MS_OVER_GIT}: {verdict}"
        );
    }
}

fn notes(round: usize) -> Value {
    let mut notes = json!({
        "objective": "Move the importer to streaming reads, so that large files fit in memory",
        "next_action": format!("Convert batch {round} and run its tests"),
        "open_questions": ["Should a malformed row stop the import, or be reported at the end?"],
        "constraints": ["The output must stay the same, byte for byte"],
        "decisions": [{ "decision": "Read in blocks of 64 KiB", "rationale": "Larger ones gained nothing" }],
    });
    let mut done = Vec::new();
    while notes.to_string().len() < CHECKPOINT_BYTES {
        done.push(format!(
            "Converted reader {} and compared its output with the old one's",
            done.len()
        ));
        notes["completed_work"] = json!(done);
    }
    notes
}

fn idle_memory(sandbox: &Sandbox, when: &str) {
    sleep(Duration::from_secs(2));
    let mib = daemon_mib(sandbox);
    println!(
        "Idle daemon {when}: {mib:.1} MiB resident; under {TARGET_IDLE_MIB}: {}",
        verdict(mib < TARGET_IDLE_MIB)
    );
}
