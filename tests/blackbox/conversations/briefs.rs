use super::*;

#[test]
fn with_no_checkpoint_the_trace_leads_and_resume_gives_the_same() {
    let repo = connected();
    cut_off(&repo);
    repo.write("notes.txt", "The person's own");
    let told = repo.start_of("codex", "c1");
    assert_has!(
        told,
        "claude was stopped by a rate limit",
        TASK,
        "the old delay",
        "does not transfer"
    );
    assert_has!(
        told,
        "> - Fix test_gives_up",
        "On branch \"main\"",
        "No edit after those last words"
    );
    assert_has!(line_with(&told, "cargo test"), "`cargo test -p uploader` failed; edited since");
    assert_has!(line_with(&told, "still uncommitted"), "src/upload.rs", "src/backoff.rs");
    assert_has!(line_with(&told, "notes.txt"), "no edit in the session file");
    assert_lacks!(told, "private thought", "output of a tool", "Contents", "429");
    // Skip the first lines, which give the conversation's age and so may differ.
    let resumed = repo.agent("gemini").resume(1000);
    assert!(told.lines().skip(2).eq(resumed.lines().skip(1)), "{told}\n{resumed}");
    assert_has!(repo.baton("audit").ok(), "codex", "claude", id_in(&told));
}

#[test]
fn the_brief_says_what_came_after_what() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.minutes_ago(9).asks("Move the invoices from the old ledger into Postgres, table by table");
    chat.edits("plan.sql").runs("make test", 0, "ok").finishes("Planned.");
    chat.asks("don't touch the audit table").finishes("Shall I start with the customers table?");
    chat.asks("yes, start").hits_rate_limit();
    let told = repo.resume(1000);
    let order =
        ["old ledger", "audit table", "customers table?", "yes, start", "No reply or edit since"];
    let places = order.map(|part| told.find(part).unwrap_or_else(|| panic!("{part}: {told}")));
    assert!(places.is_sorted(), "{told}");
    assert!(line_with(&told, "make test").ends_with("`make test` passed"), "{told}");

    chat.asks("Continue").says("First one").says("Second one").says("Third one").says("Fourth one");
    chat.edits("customers.sql").edits("orders.sql");
    let told = repo.resume(1000);
    assert_has!(told, "stopped in mid-turn", "Second one", "Third one", "last words: Fourth one");
    assert_has!(
        told,
        "2 file(s) edited after those last words",
        "`make test` passed; edited since"
    );
    assert_lacks!(told, "First one");
}

#[test]
fn a_check_is_stale_once_anyone_has_edited() {
    let repo = connected();
    repo.chat(1)
        .minutes_ago(5)
        .asks(TASK)
        .edits("a.rs")
        .runs("cargo test", 0, "ok")
        .hits_rate_limit();
    assert_lacks!(repo.resume(1000), "edited since");
    repo.write("a.rs", "The person's change");
    assert_has!(repo.resume(1000), "`cargo test` passed; edited since");
}

#[test]
fn a_long_request_keeps_its_end_and_no_brief_exceeds_its_budget() {
    let repo = connected();
    let middle = "Some background on the ledger and why it matters. ".repeat(400);
    let chat = repo.chat(1);
    chat.asks(&format!("Migrate the ledger. {middle} Never drop the audit table."));
    for number in 0..60 {
        chat.says(&middle).edits(&format!("src/ledger/table_{number}.rs"));
    }
    chat.plans(&[middle.as_str(); 12]).hits_rate_limit();
    let told = repo.start_of("codex", "c1");
    assert_has!(told, "Migrate the ledger", "Never drop the audit table.", "table_59.rs");
    assert!(told.len() < 4000, "{}", told.len());

    let encoding = tiktoken_rs::o200k_base().unwrap();
    let codex = repo.agent("codex");
    for budget in [50, 80, 100, 150, 249, 250, 400, 700] {
        let brief = codex.resume(budget);
        assert!(encoding.encode_ordinary(&brief).len() <= budget, "{budget}: {brief}");
        assert_has!(brief, id_in(&told), "Migrate");
    }
    let more = codex.call("resume", json!({ "work_id": id_in(&told), "token_budget": 3000 }));
    assert!(more.as_str().unwrap().len() > told.len() * 3 / 2, "{more}");
    assert_has!(more, "table_35.rs");
}

#[test]
fn files_commits_and_the_branch_are_checked_against_the_tree() {
    let repo = connected();
    repo.write(".gitignore", "local.cfg\n");
    let chat = repo.chat(1);
    chat.asks(TASK).edits("done.rs").commits("Retry once").runs("git push origin main", 0, "");
    chat.edits("lost.rs")
        .edits("local.cfg")
        .edits("open.rs")
        .record(json!({ "type": "system", "gitBranch": "main" }));
    chat.uses("Write", json!({ "file_path": repo.sandbox.path("plan.md") }), "Written", false)
        .hits_rate_limit();
    std::fs::remove_file(repo.path.join("lost.rs")).unwrap();
    repo.git("switch --create retry").ok();

    let told = repo.resume(1000);
    assert_has!(line_with(&told, "open.rs"), "still uncommitted");
    assert_has!(line_with(&told, "done.rs"), "as committed");
    assert_has!(line_with(&told, "lost.rs"), "now unchanged, and in no later commit");
    assert_has!(line_with(&told, "local.cfg"), "not tracked");
    assert_has!(
        told,
        "\"Retry once\" (in this branch)",
        "Pushed with `git push origin main`",
        "On branch \"retry\""
    );
    assert_lacks!(told, "plan.md");
}

#[test]
fn work_in_another_worktree_is_said_to_be_there() {
    let repo = connected();
    repo.git("worktree add ../shop-retry -b retry").ok();
    cut_off(&repo.sandbox.home().folder("shop-retry"));
    let told = repo.start_of("codex", "c1");
    assert_has!(
        told,
        TASK,
        "another checkout",
        "shop-retry",
        "branch \"retry\"",
        "still uncommitted"
    );
    assert_eq!(repo.sandbox.repo("shop-2").start_of("codex", "c2"), "");
}

#[test]
fn a_conversation_that_left_nothing_gets_one_line() {
    let repo = connected();
    repo.chat(1)
        .minutes_ago(20)
        .asks("Rename the cart to basket in every template")
        .edits("old.rs")
        .hits_rate_limit();
    repo.chat(2)
        .asks(TASK)
        .edits("a.rs")
        .runs("cargo test", 0, "ok")
        .commits("Retry")
        .finishes("All done.");
    let told = repo.start_of("codex", "c1");
    assert_eq!(told.lines().count(), 2, "{told}");
    assert_has!(told, "finished its turn", "Make the uploader retry");
}

#[test]
fn scripted_sessions_and_touched_files_do_not_bury_the_cut_off_one() {
    let repo = connected();
    cut_off(&repo);
    let old = repo.chat(2);
    old.minutes_ago(40 * 24 * 60).asks("An old task").edits("old.rs").hits_rate_limit();
    for number in 10..70 {
        let scripted = repo.chat(number).headless();
        scripted.asks("Summarise this diff for a commit message");
        if number % 2 == 0 {
            scripted.finishes("A summary")
        } else {
            scripted.hits_rate_limit()
        };
    }
    let told = repo.start_of("codex", "c1");
    assert!(told.starts_with("From Baton:\n## claude was stopped by a rate limit"), "{told}");
    assert_has!(told, TASK);
    assert_lacks!(told, "An old task");
    assert_has!(repo.call("list_unfinished", json!({}))["candidates"][0], "uploader");
}

#[test]
fn the_successors_first_checkpoint_makes_it_a_work_item() {
    for names_it in [true, false] {
        let repo = connected();
        cut_off(&repo);
        let told = repo.start_of("codex", "c1");
        let notes = json!({ "objective": "Retry uploads with jitter", "next_action": "Update the changelog" });
        let work_id = if names_it { json!({ "work_id": id_in(&told) }) } else { json!({}) };
        let saved = repo.agent("codex").checkpoint(notes.with(work_id));

        let told = repo.start_of("gemini", "g1");
        assert_has!(
            told,
            "Checkpoint by codex",
            "Next step: Update the changelog",
            "had asked claude",
            TASK
        );
        assert_lacks!(told, "rate limit", "test_gives_up", "cv_");
        assert_eq!(
            repo.baton("conversation list").json()["conversations"][0]["work_id"],
            saved["work_id"]
        );
        repo.baton("work finish").arg(saved.text("work_id")).ok();
        assert_eq!(repo.start_of("gemini", "g2"), "");
    }
}

#[test]
fn an_unrelated_checkpoint_leaves_the_cut_off_task_in_sight() {
    let repo = connected();
    cut_off(&repo);
    let id = id_in(&repo.start_of("codex", "c1")).to_owned();
    let saved = repo.agent("codex").checkpoint(json!({ "objective": "Paint the footer blue" }));
    assert_has!(saved["notices"], id);
    assert_has!(line_with(&repo.start_of("gemini", "g1"), &id), "rate limit", "uploader");
}

#[test]
fn what_happened_after_a_checkpoint_follows_it() {
    for is_tied in [true, false] {
        let (repo, notes) = (
            connected(),
            json!({ "objective": "Retry uploads", "next_action": "Write the backoff" }),
        );
        let (chat, server) = (repo.chat(1), repo.agent("claude"));
        chat.asks(TASK).edits("src/upload.rs").says("Words before the checkpoint");
        let saved =
            if is_tied { chat.checkpoints(&server, notes) } else { server.checkpoint(notes) };
        chat.finishes("Saved.");
        let told = repo.start_of("codex", "c1");
        assert_has!(told, "Next step: Write the backoff");
        assert_lacks!(told, "After this checkpoint");

        chat.asks("The backoff can wait. Log each attempt first, at debug level")
            .edits("src/log.rs")
            .hits_rate_limit();
        let told = repo.start_of("codex", "c2");
        assert_has!(line_with(&told, "Write the backoff"), "overtaken");
        assert_has!(
            told,
            "After this checkpoint: claude was stopped by a rate limit",
            "Log each attempt"
        );
        assert_has!(line_with(&told, "still uncommitted"), "src/log.rs");
        assert_has!(told, saved.text("work_id"));
        assert_lacks!(told, "Next step", "Words before the checkpoint");
    }
}

#[test]
fn a_successor_that_is_cut_off_in_turn_passes_on_the_first_task() {
    let repo = connected();
    cut_off(&repo);
    let second = repo.chat(2);
    assert_has!(second.starts("startup"), TASK);
    second
        .asks("continue")
        .says("Fixing the old delay now.")
        .edits("tests/upload.rs")
        .hits_rate_limit();
    let told = repo.start_of("codex", "c1");
    assert_has!(
        told,
        TASK,
        "Fixing the old delay now.",
        "Update the changelog",
        "Before that, claude was stopped"
    );
    assert_has!(line_with(&told, "still uncommitted"), "tests/upload.rs", "src/upload.rs");
    assert_lacks!(told, "other candidate");
}

#[test]
fn a_live_conversations_file_is_read_as_it_changes() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.asks(TASK).starts("resume");
    let id = repo.baton("conversation list").json()["conversations"][0]["conversation_id"].take();
    chat.says("Written with no hook after it").hits_rate_limit();
    eventually("the daemon has read on", || {
        repo.call("get_conversation", json!({ "conversation_id": id }))["ending"] == "rate_limit"
    });
}

#[test]
fn a_format_that_gives_nothing_is_reported() {
    let repo = connected();
    repo.chat(1).record(json!({ "type": "novel", "payload": "x".repeat(40_000) }));
    assert_eq!(repo.start_of("codex", "c1"), "");
    assert_has!(repo.sandbox.status()["warnings"], "latest session files of claude");
    let report = String::from_utf8(repo.baton("doctor").output().stdout).unwrap();
    assert_has!(line_with(&report, "No request could be read"), "warning", " claude ");
}

#[test]
fn lints_that_pass_do_not_hide_the_tests_that_failed() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.asks(TASK).edits("a.rs").runs("cargo test -p uploader", 101, "");
    chat.runs("cargo clippy", 0, "").runs("cargo fmt --check", 0, "");
    assert_has!(repo.resume(1000), "`cargo test -p uploader` failed", "`cargo clippy` passed");
    chat.runs("cargo test", 0, "").runs("cargo clippy", 0, "");
    assert_lacks!(repo.resume(1000), "failed");
}

#[test]
fn a_check_is_stale_after_an_edit_by_hand_between_two_turns() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.minutes_ago(5).asks(TASK).edits("a.rs").runs("cargo test", 0, "").finishes("Done.");
    repo.write("a.rs", "The person's change");
    chat.minutes_ago(0).asks("Is it ready?").hits_rate_limit();
    assert_has!(repo.resume(1000), "`cargo test` passed; edited since");
}

#[test]
fn edits_that_a_trace_had_no_room_for_are_not_denied() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.asks(TASK);
    for number in 0..50 {
        chat.edits(&format!("{number}.rs"));
    }
    let told = repo.resume(1000);
    assert_has!(told, "40 or more file(s) edited", "Also uncommitted");
    assert_lacks!(told, "no edit in the session file");
}

#[test]
fn a_plan_from_before_a_checkpoint_is_not_given_as_current() {
    let repo = connected();
    let chat = cut_off(&repo);
    let work_id = id_in(&repo.resume(1000)).to_owned();
    repo.agent("codex").checkpoint(json!({ "work_id": work_id, "objective": "Retry uploads" }));
    chat.minutes_ago(0).asks("Scrap that, and use a library").hits_rate_limit();
    let told = repo.resume(1000);
    assert_has!(told, "to-dos from before the checkpoint", "Update the changelog");
    assert_lacks!(told, "open to-dos");
}

#[test]
fn commits_that_were_made_after_it_stopped_are_told() {
    let repo = connected();
    let chat = repo.chat(1);
    chat.minutes_ago(5).asks(TASK).edits("a.rs").runs("cargo test", 0, "").hits_rate_limit();
    repo.commit("Its own edit, as it was");
    assert_lacks!(repo.resume(1000), "edited since", "since it stopped");
    repo.write("b.rs", "The person's change");
    repo.commit("Finish it by hand");
    let told = repo.resume(1000);
    assert_has!(told, "`cargo test` passed; edited since");
    assert_has!(line_with(&told, "since it stopped"), "b.rs");
}

#[test]
fn requests_that_are_left_out_are_said_to_be() {
    let repo = connected();
    let chat = repo.chat(1);
    for number in 0..6 {
        chat.asks(&format!("Handle case {number}"));
    }
    assert_lacks!(repo.resume(1000), "not all that followed");
    chat.asks("Handle the last case");
    assert_has!(repo.resume(1000), "not all that followed");
}

#[test]
fn a_question_that_the_person_called_off_does_not_bury_the_cut_off_task() {
    let repo = connected();
    cut_off(&repo);
    let question = repo.chat(2);
    question.asks("Which colours does the footer use on the landing page?").says("Looking.");
    let escape = json!([{ "type": "text", "text": "[Request interrupted by user]" }]);
    question.record(json!({ "type": "user", "message": { "content": escape } }));
    let told = repo.start_of("codex", "c1");
    assert_has!(told, "## claude was stopped by a rate limit", "was interrupted", "Which colours");
}
