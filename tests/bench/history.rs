//! Whether a long history makes a work item slower, over stdio MCP.

use baton_tests::{Caller, Mcp, Sandbox, assert_has, json};

use crate::measure::compare;

const LENGTHS: [usize; 2] = [100, 10_000];
const TARGET_RATIO: f64 = 1.5;

pub fn run(sandbox: &Sandbox) {
    // A store each, so that a cost which follows the size of the whole log shows too.
    let other = Sandbox::new(sandbox.binary());
    let writers = [(sandbox, LENGTHS[0]), (&other, LENGTHS[1])].map(|(sandbox, length)| {
        // With no git, its constant cost cannot hide a growing one.
        let writer = sandbox.home().folder("shop").agent("claude");
        (0..length).for_each(|_| checkpoint(&writer));
        writer
    });
    let labels = LENGTHS.map(|length| format!("{length} checkpoints"));
    compare("resume", &labels, TARGET_RATIO, |which| {
        assert_has!(writers[which].resume(1000), "Convert the next batch")
    });
    compare("checkpoint", &labels, TARGET_RATIO, |which| checkpoint(&writers[which]));
}

fn checkpoint(writer: &Mcp) {
    writer.checkpoint(json!({
        "objective": "Move the importer to streaming reads",
        "pending_work": ["Convert the next batch", "Compare the output"],
    }));
}
