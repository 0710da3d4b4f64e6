//! Projects without git, projects that were moved, and folders among the edits.

use std::fs;

use super::*;

#[test]
fn a_look_from_the_folder_above_does_not_claim_a_plain_projects_conversations() {
    let code = connected().sandbox.home().folder("code");
    let notes = code.folder("notes");
    cut_off(&notes);
    assert_lacks!(code.resume(1000), TASK);
    assert_has!(notes.resume(1000), TASK, "there is no git here");
}

#[test]
fn a_project_that_was_moved_keeps_its_edits_whenever_they_were_read() {
    for is_read_first in [true, false] {
        let repo = connected();
        repo.agent("aider").checkpoint(json!({ "objective": "Add login", "status": "done" }));
        let chat = repo.chat(1);
        chat.asks(TASK).edits("src/upload.rs").hits_rate_limit();
        if is_read_first {
            repo.resume(1000);
        }
        let moved = repo.sandbox.home().folder("moved");
        fs::remove_dir(&moved.path).unwrap();
        fs::rename(&repo.path, &moved.path).unwrap();
        let told = moved.resume(1000);
        assert_has!(line_with(&told, "still uncommitted"), "src/upload.rs");
        assert_lacks!(told, "another checkout");
    }
}

#[test]
fn a_moved_folder_is_checked_by_its_files_and_removed_output_is_no_edit() {
    let repo = connected();
    repo.write("old/a.rs", "fn a() {}");
    repo.commit("Add a");
    repo.git("mv old new").ok();
    let chat = repo.chat(1);
    chat.asks(TASK).runs("git mv old new", 0, "").runs("cargo test", 0, "");
    chat.runs("rm -rf dist", 0, "").hits_rate_limit();
    let told = repo.resume(1000);
    assert_has!(line_with(&told, "still uncommitted"), "old");
    assert_lacks!(told, "dist", "now unchanged", "edited since", "no edit in the session file");
}
