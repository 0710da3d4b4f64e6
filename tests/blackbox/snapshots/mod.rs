//! Snapshots and `baton work restore`. Capturing and restoring have their own tests in `crates/workspace/src/snapshot`.

mod carrying;
mod keeping;
mod restoring;
mod viewing;

use crate::prelude::*;

/// Writes a checkpoint as Claude, and gives its work's id.
fn checkpoint(project: &Folder, task: &str) -> String {
    let notes = json!({ "session_id": task, "token_budget": 800, "objective": task });
    let saved = project.agent("claude").call("session_checkpoint", notes);
    // On a loaded machine the checkpoint may be answered first. Looking for a snapshot waits for it.
    project.baton("work restore --list").output();
    saved.text("work_id").to_owned()
}

fn wipe(project: &Folder) {
    project.git("reset --hard").ok();
    project.git("clean -fd").ok();
}

fn status(project: &Folder) -> String {
    project.git("status --porcelain").ok()
}

fn brief(project: &Folder) -> String {
    project.agent("codex").call("resume", json!({})).as_str().unwrap().to_owned()
}

/// Runs the pre-tool hook for a shell command, and gives what it prints.
fn propose(project: &Folder, command: &str) -> String {
    let payload = json!({
        "session_id": "c1", "cwd": project.path, "hook_event_name": "PreToolUse", "transcript_path": "/none.jsonl",
        "permission_mode": "default", "tool_name": "Bash", "tool_input": { "command": command },
    });
    project.baton("hook claude pre-tool --timeout 100000").stdin(payload.to_string()).ok()
}

fn snapshots(project: &Folder, id: &str) -> Vec<Value> {
    project.baton(&format!("work restore --list {id}")).json()["snapshots"]
        .as_array()
        .unwrap()
        .clone()
}

fn stored_in(project: &Folder, word: &str) -> usize {
    project.folder(project.sandbox.data()).files_holding(word).len()
}
