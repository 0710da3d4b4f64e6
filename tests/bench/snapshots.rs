//! What a snapshot adds to a checkpoint, against the same checkpoint with snapshots turned off.

use baton_tests::{Caller, Sandbox, json};

use crate::measure::{Timings, verdict};

const FILES: usize = 20;
const FILE_BYTES: usize = 20_000;
const ROUNDS: usize = 200;

pub fn run(sandbox: &Sandbox) {
    let shop = sandbox.repo("shop");
    let edit_all = |version: usize| {
        for file in 0..FILES {
            let line = format!("file {file:02}, version {version:04}\n");
            shop.write(&format!("src/{file}.rs"), line.repeat(FILE_BYTES / line.len()));
        }
    };
    edit_all(0);
    shop.commit("Add the files");
    let (agent, mut version) = (shop.agent("claude"), 0);
    let notes = json!({ "session_id": "task", "token_budget": 800, "objective": "Add refunds" });

    for (case, is_changing, target) in
        [("20 changed files of 20 KB", true, 15.0), ("an unchanged worktree", false, 1.0)]
    {
        // The two take turns, so that a drift of the machine's speed affects both alike.
        let mut timings = [Timings::default(), Timings::default()];
        for round in 0..2 * ROUNDS {
            sandbox.configure(&format!("port = 0\nsnapshots.enabled = {}\n", round % 2 == 1));
            if is_changing {
                version += 1;
                edit_all(version);
            }
            timings[round % 2].time(|| agent.call("session_checkpoint", notes.clone()));
        }
        let [off, on] = timings;
        let added = on.percentile(50) - off.percentile(50);
        println!("A checkpoint of {case}\n  snapshots off   {off}\n  snapshots on    {on}");
        println!("  {added:.2} ms added; under {target} ms: {}\n", verdict(added < target));
    }
}
