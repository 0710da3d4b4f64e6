//! Briefs in repositories as people really have them: nothing false is said, and the right project is found.

mod elsewhere;
mod files;
mod projects;
mod rewritten;
mod simulation;
mod splitting;
mod unanswered;

use crate::prelude::*;

const OBJECTIVE: &str = "Version the endpoints";
const AS_LEFT: &str = "the tree is as it was left";

fn leave_work(folder: &Folder) -> Value {
    leave_work_with(folder, json!({}))
}

fn leave_work_with(folder: &Folder, fields: Value) -> Value {
    let notes = json!({ "objective": OBJECTIVE, "pending_work": ["Test it"] });
    folder.agent("claude").checkpoint(notes.with(fields))
}

/// What another agent is told when it starts in `folder`.
fn brief(folder: &Folder) -> String {
    folder.agent("codex").resume(1500)
}

/// Runs git once for each part of `lines` between semicolons.
#[track_caller]
fn git(folder: &Folder, lines: &str) {
    for line in lines.split(';') {
        folder.git("-c protocol.file.allow=always").args(line).ok();
    }
}

fn citing(evidence: &str) -> Value {
    json!({ "completed_work": [{ "text": "Did it", "evidence": [evidence] }] })
}

/// Adds a submodule `lib` to `repo`, and returns it.
fn add_submodule(repo: &Folder) -> Folder {
    git(repo, &format!("submodule add {} lib", repo.sandbox.repo("library").path.display()));
    repo.commit("Add the library");
    repo.folder("lib")
}
