//! Several conversations of one client in one folder.

use super::*;

const OTHER_TASK: &str = "Paint the footer blue on every page of the shop, and nothing else";

#[test]
fn each_gets_its_own_task_after_compaction() {
    for writes_checkpoints in [true, false] {
        let repo = connected();
        let (one, other, server) = (repo.chat(1), repo.chat(2), repo.agent("claude"));
        one.starts("startup");
        one.is_prompted(TASK).edits("src/upload.rs");
        if writes_checkpoints {
            one.checkpoints(&server, json!({ "objective": "Retry the uploader" }));
        }
        one.finishes("So far so good.").is_asked_at_stop();
        other.starts("startup");
        other.is_prompted(OTHER_TASK).edits("footer.css");
        if writes_checkpoints {
            // The second conversation uses the same session name and the same MCP server.
            other.checkpoints(&server, json!({ "objective": "Paint the footer" }));
            assert_eq!(repo.baton("work list").json().list("work").len(), 2);
        }
        other.finishes("Painted.").is_asked_at_stop();

        for (chat, own, others) in
            [(&one, "uploader", "the footer"), (&other, "the footer", "uploader")]
        {
            let resumed = || chat.calls(&server, "resume", json!({})).as_str().unwrap().to_owned();
            for told in [chat.starts("compact"), resumed()] {
                let (lead, rest) = told.split_once("1 other").unwrap_or_else(|| panic!("{told}"));
                assert_has!(lead, own);
                assert_lacks!(lead, others);
                assert_has!(rest, others);
            }
        }
    }
}

#[test]
fn without_traces_the_one_that_compacts_is_not_given_the_others_work() {
    let repo = project();
    let (one, other, server) = (repo.chat(1), repo.chat(2), repo.agent("claude"));
    one.starts("startup");
    other.starts("startup");
    one.checkpoints(&server, json!({ "objective": "Retry the uploader" }));
    assert_lacks!(other.starts("compact"), "Checkpoint by", "To continue");
    assert_has!(one.starts("compact"), "Checkpoint by claude", "Retry the uploader");
}

#[test]
fn a_new_chat_is_told_what_is_running_and_gets_the_brief_once_that_stops() {
    let repo = connected();
    let (chat, server) = (repo.chat(1), repo.agent("claude"));
    chat.is_prompted(TASK).edits("src/upload.rs").says("Working on it");
    let told = repo.start_of("codex", "c1");
    assert_has!(line_with(&told, "uploader"), "Running here now", "claude");
    assert_lacks!(told, "session_checkpoint", "Working on it");
    chat.checkpoints(&server, json!({ "objective": "Retry the uploader" }));
    let told = repo.chat(2).starts("startup");
    assert_has!(line_with(&told, "uploader"), "Running here now");
    assert_lacks!(told, "To continue");
    // This call cannot be tied to a conversation, and could be the running one's own, so it gets the full brief.
    assert_has!(server.resume(1000), "To continue");

    chat.hits_rate_limit();
    assert_has!(repo.start_of("codex", "c2"), "Checkpoint by claude", "rate limit", "To continue");
}

#[test]
fn a_conversation_whose_client_was_killed_or_has_gone_silent_is_not_running() {
    let repo = connected();
    let chat = repo.chat(1);
    // Run the hook through `xargs`, so that Baton takes `xargs` for the client, and finds it gone afterwards.
    let payload = json!({ "session_id": chat.id, "cwd": repo.path }).to_string();
    let file = repo.sandbox.home().write("payload.json", payload);
    let client = repo
        .run("xargs", "-a /dev/null")
        .arg(repo.sandbox.binary())
        .arg("hook")
        .arg("claude")
        .arg("prompt");
    client.arg("--timeout=100000").stdin(std::fs::read(file).unwrap()).ok();
    chat.asks(TASK).edits("src/upload.rs");
    assert_has!(repo.start_of("codex", "c1"), "## claude stopped in mid-turn");

    let waiting = repo.sandbox.repo("blog").chat(2);
    waiting.starts("startup");
    waiting.minutes_ago(11).asks(TASK).edits("src/upload.rs");
    assert_has!(waiting.folder.start_of("codex", "c2"), "## claude stopped in mid-turn");
}

#[test]
fn only_the_one_that_made_the_changes_is_asked_for_a_checkpoint() {
    let repo = project();
    let (editing, reading) = (repo.chat(1), repo.chat(2));
    editing.is_prompted(TASK);
    reading.is_prompted("What does the uploader do?");
    reading.hook("pre-tool", json!({ "tool_name": "Bash", "tool_input": { "command": "ls" } }));
    let write = json!({ "file_path": repo.path.join("src/upload.rs"), "content": "" });
    editing.hook("pre-tool", json!({ "tool_name": "Write", "tool_input": write }));
    editing.edits("src/upload.rs");
    assert!(!reading.is_asked_at_stop());
    let ask = editing.hook("stop", json!({ "hook_event_name": "Stop" }));
    assert_has!(ask, "requires `session_id`", "`token_budget`");

    // An edit that the person makes between turns is not attributed to any conversation.
    repo.write("notes.txt", "Mine");
    assert!(!reading.is_prompted("And the downloader?").is_asked_at_stop());
}

#[test]
fn a_traced_conversation_is_asked_only_after_long_work_and_a_headless_one_never() {
    let repo = connected();
    for (chat, minutes, is_asked) in
        [(repo.chat(1), 30, false), (repo.chat(2), 90, true), (repo.chat(3).headless(), 90, false)]
    {
        chat.minutes_ago(minutes).is_prompted(TASK).minutes_ago(0);
        for number in 0..12 {
            chat.edits(&format!("src/{number}.rs"));
        }
        assert_eq!(chat.finishes("Done").is_asked_at_stop(), is_asked, "{}", chat.id);
        assert!(!chat.is_prompted("More").edits("more.rs").finishes("Done").is_asked_at_stop());
    }
}

#[test]
fn each_sees_the_others_lease_until_that_conversation_ends() {
    let repo = project();
    let (holder, other, server) = (repo.chat(1), repo.chat(2), repo.agent("claude"));
    holder.calls(&server, "punch_in", json!({ "resource": "src/upload.rs" }));
    let edit = json!({ "tool_name": "Edit", "tool_input": { "file_path": repo.path.join("src/upload.rs") } });
    assert_eq!(holder.hook("pre-tool", edit.clone()), Value::Null);
    assert_has!(other.hook("pre-tool", edit.clone()), "Another conversation of claude has leased");
    assert_eq!(
        other.calls(&server, "check_punchcard", json!({ "resource": "src/upload.rs" }))["held_by_other"],
        true
    );

    holder.hook("stop", json!({ "hook_event_name": "SessionEnd", "reason": "clear" }));
    assert_eq!(other.hook("pre-tool", edit), Value::Null);
}

#[test]
fn two_that_continue_one_checkpoint_fork_however_their_calls_are_tied() {
    let repo = project();
    let start = repo.agent("aider").checkpoint(json!({ "objective": "Migrate the cart" }));
    let notes = |summary| json!({ "session_id": "s", "token_budget": 500, "work_id": start["work_id"], "summary": summary });
    for client in ["codex", "gemini", "claude"] {
        let server = repo.agent(client);
        repo.start_of(client, "one");
        repo.start_of(client, "other");
        let [first, second] = ["one", "other"].map(|conversation| match client {
            "codex" => {
                let call = json!({ "name": "session_checkpoint", "arguments": notes(conversation), "_meta": { "threadId": conversation } });
                server.result("tools/call", call)["structuredContent"].take()
            }
            // Gemini CLI's call is matched to its conversation by its arguments, although the client adds one of its
            // own.
            "gemini" => {
                let payload = json!({ "session_id": conversation, "cwd": repo.path, "tool_name": "mcp_baton_session_checkpoint", "tool_input": notes(conversation) });
                repo.baton("hook gemini pre-tool --timeout 100000").stdin(payload.to_string()).ok();
                server.call("session_checkpoint", notes(conversation).with(json!({ "wait_for_previous": true })))
            }
            _ => {
                let command = repo.baton("call session_checkpoint").arg(notes(conversation).to_string());
                command.env("CLAUDE_CODE_SESSION_ID", conversation).json()
            }
        });
        assert_eq!(first["supersedes"], second["supersedes"], "{client}");
        assert_eq!(second["other_heads"], json!([first["checkpoint_id"]]), "{client}");
        let heads = json!([first["checkpoint_id"], second["checkpoint_id"]]);
        repo.agent("aider").checkpoint(json!({ "supersedes": heads }));
    }
}
