//! When session files are read, who may see what was read from them, and when that is deleted.

use super::*;

fn stored_copies(repo: &Folder, text: &str) -> usize {
    // Ignore the copy of `baton` that set-up puts in `bin`, since the binary's own strings could match.
    let files = repo.sandbox.home().folder("../data").files_holding(text);
    files.iter().filter(|file| !file.ends_with("bin/baton")).count()
}

#[test]
fn nothing_is_read_before_set_up_or_after_it_is_undone() {
    let repo = project();
    let chat = cut_off(&repo);
    chat.hook("stop", json!({ "hook_event_name": "StopFailure", "error": "rate_limit" }));
    assert_lacks!(repo.start_of("codex", "c1"), "uploader");
    assert_eq!(stored_copies(&repo, "with jitter"), 0);

    repo.sandbox.baton("setup claude --yes").ok();
    assert_has!(repo.start_of("codex", "c2"), TASK);
    let id = id_in(&repo.resume(1000)).to_owned();
    repo.sandbox.baton("setup --undo --yes").ok();
    chat.asks("Typed after the undo").starts("resume");
    assert_lacks!(repo.start_of("codex", "c3"), "uploader", "Typed after");
    assert_lacks!(repo.baton("conversation show").arg(&id).ok(), "uploader");
    repo.call("tidy", json!({}));
    stop_with_all_in_one_file(&repo.sandbox);
    assert_eq!(stored_copies(&repo, "with jitter") + stored_copies(&repo, "Typed after"), 0);
}

#[test]
fn the_setting_stops_it_without_a_restart() {
    let repo = connected();
    let chat = cut_off(&repo);
    assert_has!(repo.resume(1000), TASK);
    repo.sandbox.configure("port = 0\n[traces]\nenabled = false\n");
    chat.asks("Typed with traces off");
    assert_eq!(repo.start_of("codex", "c1"), "");
    let sessions = repo.sandbox.home().path.join(".claude/projects");
    let asked = repo.call(
        "list_unfinished",
        json!({ "session_folders": [{ "client": "claude", "path": sessions }] }),
    );
    assert_eq!((&asked["candidates"], &asked["traces_enabled"]), (&json!([]), &json!(false)));
    assert_eq!(stored_copies(&repo, "traces off"), 0);
}

#[test]
fn a_hook_cannot_point_the_daemon_at_another_file_and_home_is_no_project() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.asks("Kept elsewhere").hits_rate_limit();
    let elsewhere = repo.sandbox.path(&format!("{}.jsonl", chat.id));
    std::fs::rename(&chat.file, &elsewhere).unwrap();
    chat.hook("stop", json!({ "hook_event_name": "Stop", "transcript_path": elsewhere }));

    let at_home = repo.sandbox.home().chat(2);
    at_home.is_prompted("Asked at home").hits_rate_limit().is_asked_at_stop();
    assert_eq!(repo.start_of("codex", "c1") + &repo.sandbox.home().start_of("codex", "c2"), "");
    assert_eq!(stored_copies(&repo, "Kept elsewhere") + stored_copies(&repo, "Asked at home"), 0);
}

#[test]
fn a_trace_crosses_only_under_the_sharing_policy() {
    let repo = connected();
    cut_off(&repo);
    let id = id_in(&repo.resume(1000)).to_owned();
    let by_id = json!({ "work_id": id });
    let keyed = repo.keyed_agent("ci");
    assert_lacks!(keyed.resume(1000), "uploader", "cv_");
    keyed.refused("resume", by_id.clone()).is("CAPABILITY_DENIED");
    keyed
        .refused("session_checkpoint", by_id.with(json!({ "session_id": "s", "token_budget": 99 })))
        .is("CAPABILITY_DENIED");
    keyed.refused("get_conversation", json!({ "conversation_id": id })).is("CAPABILITY_DENIED");

    let outsider = repo.sandbox.repo("blog").agent("codex");
    outsider.refused("resume", by_id.clone()).is("CAPABILITY_DENIED");
    assert_lacks!(outsider.call("resume", json!({ "workspace": repo.path })), "uploader");

    repo.baton("sharing off --agent gemini").ok();
    assert_eq!(repo.start_of("gemini", "g1"), "");
    repo.refused("hand_over", json!({ "id": id, "to": "gemini" })).is("CAPABILITY_DENIED");
    assert_has!(repo.start_of("codex", "c1"), TASK);
    repo.baton("sharing off").ok();
    assert_eq!(repo.start_of("codex", "c2"), "");
    assert_has!(repo.chat(2).starts("startup"), TASK);
}

#[test]
fn a_trace_is_in_no_export_or_backup_and_outlives_a_restore_and_a_rebuild() {
    let repo = connected();
    let chat = cut_off(&repo);
    assert_has!(repo.start_of("codex", "c1"), TASK);
    std::fs::remove_file(&chat.file).unwrap();
    let copies = repo.sandbox.home().folder("copies");
    copies.baton("export all.jsonl").ok();
    copies.baton("backup all.tar").ok();
    assert_lacks!(copies.read("all.jsonl"), "uploader");
    let elsewhere = sandbox();
    elsewhere.baton("restore --yes").arg(copies.path.join("all.tar")).ok();
    assert_eq!(elsewhere.baton("conversation list").json()["conversations"], json!([]));

    copies.baton("restore all.tar --yes").ok();
    repo.baton("rebuild").ok();
    assert_has!(repo.start_of("codex", "c2"), TASK);
}

#[test]
fn an_erased_conversation_is_gone_and_is_not_read_again() {
    let repo = connected();
    let chat = cut_off(&repo);
    let id = id_in(&repo.start_of("codex", "c1")).to_owned();
    let backup = repo.sandbox.path("before.tar");
    repo.baton("backup").arg(&backup).ok();
    repo.baton("erase").arg(&id).refused().names("1 conversation");
    assert_has!(repo.baton("erase --yes").arg(&id).ok(), "1 conversation", "session file");
    assert_eq!(stored_copies(&repo, "with jitter") + stored_copies(&repo, "backoff.rs"), 0);

    chat.is_prompted("Typed after the erasure").edits("src/later.rs").is_asked_at_stop();
    let moved = repo.folder("src").chat(1).file;
    std::fs::rename(&chat.file, moved).unwrap();
    assert_eq!(repo.start_of("codex", "c2"), "");
    repo.baton("restore --yes").arg(&backup).ok();
    assert_eq!(repo.start_of("codex", "c3"), "");
    assert_eq!(stored_copies(&repo, "with jitter") + stored_copies(&repo, "after the erasure"), 0);
    repo.baton("verify").ok();
}

#[test]
fn erasing_work_takes_its_conversations_along() {
    for is_tied in [true, false] {
        let (repo, notes) = (connected(), json!({ "objective": "Retry the uploader" }));
        let (chat, server) = (repo.chat(1), repo.agent("claude"));
        chat.asks(TASK);
        let saved =
            if is_tied { chat.checkpoints(&server, notes) } else { server.checkpoint(notes) };
        chat.asks("And log each attempt").hits_rate_limit();
        assert_has!(repo.resume(1000), "log each attempt");
        assert_eq!(repo.baton("erase --yes").arg(saved.text("work_id")).json()["conversations"], 1);
        chat.asks("Once more");
        assert_eq!(repo.start_of("codex", "c1"), "");
        assert_eq!(
            stored_copies(&repo, "with jitter") + stored_copies(&repo, "log each attempt"),
            0
        );
    }
}

#[test]
fn a_look_into_another_project_does_not_take_the_trace_there() {
    let repo = connected();
    let (chat, blog) = (cut_off(&repo), repo.sandbox.repo("blog"));
    chat.starts("resume");
    chat.record(json!({ "type": "user", "cwd": blog.path, "message": { "content": "How does the blog do it?" } }));
    chat.hook("stop", json!({ "hook_event_name": "Stop", "cwd": blog.path }));
    assert_eq!(blog.start_of("codex", "c1"), "");
    assert_has!(repo.start_of("codex", "c2"), TASK, "How does the blog");

    let as_its_hook = json!({ "event": "work_opened", "hook": { "conversation": chat.id } });
    blog.agent("claude").refused("publish_context_event", as_its_hook).is("INVALID_ARGUMENT");
}

#[test]
fn erasing_a_conversation_takes_a_fork_that_has_copied_it() {
    let repo = connected();
    let parent = cut_off(&repo);
    let id = id_in(&repo.resume(1000)).to_owned();
    let fork = repo.chat(2);
    let history = std::fs::read_to_string(&parent.file).unwrap();
    std::fs::write(&fork.file, history.replace(&parent.id, &fork.id)).unwrap();
    repo.chat(3).asks("Paint the footer blue").hits_rate_limit();

    assert_eq!(repo.baton("erase --yes").arg(&id).json()["conversations"], 2);
    assert_has!(repo.resume(1000), "the footer");
    assert_eq!(stored_copies(&repo, "with jitter"), 0);
}
