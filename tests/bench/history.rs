//! Whether a long history makes a work item slower, over stdio MCP.

use baton_tests::{Caller, Mcp, Sandbox, assert_has, json};

use crate::measure::{Timings, verdict};

const LENGTHS: [usize; 2] = [100, 10_000];
const ROUNDS: usize = 100;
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
    compare("resume", &writers, |writer| {
        assert_has!(writer.resume(1000), "Convert the next batch")
    });
    compare("checkpoint", &writers, checkpoint);
}

fn checkpoint(writer: &Mcp) {
    writer.checkpoint(json!({
        "objective": "Move the importer to streaming reads",
        "pending_work": ["Convert the next batch", "Compare the output"],
    }));
}

/// The two take turns, so that other load on the machine falls on them alike.
fn compare(name: &str, writers: &[Mcp; 2], action: impl Fn(&Mcp)) {
    let mut timings = <[Timings; 2]>::default();
    for _ in 0..ROUNDS {
        for (writer, timings) in writers.iter().zip(&mut timings) {
            timings.time(|| action(writer));
        }
    }
    for (length, timings) in LENGTHS.iter().zip(&timings) {
        println!("{name:10} at {length:6} checkpoints   {timings}");
    }
    let ratio = timings[1].percentile(50) / timings[0].percentile(50);
    println!("  {ratio:.2} times; at most {TARGET_RATIO}: {}", verdict(ratio <= TARGET_RATIO));
}
