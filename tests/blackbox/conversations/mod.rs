//! Conversations read from session files: what the next agent is told about a conversation that stopped, and who else
//! may see it.

mod briefs;
mod folders;
mod now;
mod privacy;
mod side_by_side;
mod successors;

use crate::prelude::*;

const TASK: &str = "Make the uploader retry on 503, with jitter. Leave the public API alone.";

/// A project on a machine where Claude Code is set up.
pub fn connected() -> Folder {
    let repo = project();
    repo.sandbox.baton("setup claude --yes").ok();
    repo
}

/// A conversation that was stopped by a rate limit four minutes ago, and never called Baton.
pub fn cut_off(repo: &Folder) -> Chat {
    let chat = repo.chat(1);
    chat.minutes_ago(4)
        .asks(TASK)
        .thinks("A private thought")
        .plans(&["Fix test_gives_up", "Update the changelog"])
        .edits("src/upload.rs")
        .runs("cargo test -p uploader", 101, "Some output of a tool")
        .edits("src/backoff.rs")
        .says("The backoff is in. One test still expects the old delay, so I'll fix that next.")
        .hits_rate_limit();
    chat
}

fn id_in(brief: &str) -> &str {
    &brief[brief.find("cv_").unwrap_or_else(|| panic!("no conversation in:\n{brief}"))..][..19]
}

/// The one line of a brief that holds `part`.
#[track_caller]
fn line_with<'a>(brief: &'a str, part: &str) -> &'a str {
    let lines = Vec::from_iter(brief.lines().filter(|line| line.contains(part)));
    assert_eq!(lines.len(), 1, "{part:?} in:\n{brief}");
    lines[0]
}
