//! The one search, and the queries of `list_work` and `resume` that share it.

use std::path::PathBuf;

use crate::conversations::{connected, cut_off};
use crate::prelude::*;

fn search(caller: &impl Caller, query: &str) -> Value {
    caller.call("search", json!({ "query": query }))
}

fn kinds(caller: &impl Caller, query: &str) -> String {
    let found = search(caller, query);
    let mut kinds = found.column("hits", "kind");
    kinds.sort_unstable();
    kinds.join(" ")
}

/// A project with one record of each kind about jitter, all by Claude.
fn about_jitter() -> Folder {
    let repo = connected();
    cut_off(&repo);
    let claude = repo.agent("claude");
    claude.checkpoint(
        json!({ "objective": "Tune the queue", "pending_work": ["Measure the jitter"] }),
    );
    claude.call("store_fact", json!({ "entity": "queue", "key": "jitter", "value": "20 ms" }));
    claude.call(
        "record_decision",
        json!({ "action": "Use full jitter", "rationale": "Less herding" }),
    );
    claude.call("record_case", json!({ "task": "Remove the jitter", "action": "Did", "outcome": "Stampede", "success": false }));
    repo
}

#[test]
fn every_kind_is_found_with_its_author_age_and_id() {
    let repo = about_jitter();
    let codex = repo.baton("mcp --agent codex --tools core").mcp(Era::Stateless);
    assert_eq!(kinds(&codex, "jitter"), "case conversation decision fact work");
    assert_eq!(search(&codex, "jitter").column("hits", "author"), ["claude"; 5]);
    assert_eq!(kinds(&codex, "private thought"), "");
    assert_eq!(kinds(&repo.sandbox.repo("other"), "jitter"), "");

    let printed = repo.baton("search jitter").ok();
    assert_has!(
        printed,
        "work wk_",
        "> Measure the jitter",
        "conversation cv_",
        "min ago, rate limit",
        "fact f_"
    );
    assert_has!(printed, "Use full jitter, because: Less herding", "case c_", "> Did: Stampede");
    assert_has!(repo.baton("search jitter --limit 2").ok(), "About 3 more");
    let tight = codex.call("search", json!({ "query": "jitter", "token_budget": 250 }));
    assert_eq!(tight.list("hits").len() as u64 + tight.number("left_out"), 5);
    assert!((1..5).contains(&tight.list("hits").len()), "{tight}");
    codex.refused("search", json!({ "query": " " })).is("INVALID_ARGUMENT");

    // A fact that a search has shown can be corrected without a contest.
    let corrected = json!({ "entity": "queue", "key": "jitter", "value": "30 ms" });
    assert_eq!(codex.call("store_fact", corrected)["outcome"], "stored");
    assert_lacks!(search(&codex, "jitter"), "20 ms");
}

#[test]
fn hits_follow_the_sharing_policies_and_are_audited() {
    let repo = about_jitter();
    let (codex, keyed) = (repo.agent("codex"), repo.keyed_agent("ci"));
    let found = search(&codex, "jitter");
    let audit = repo.baton("audit").json();
    for id in found.column("hits", "id").into_iter().filter(|id| id.starts_with("cv_")) {
        assert_has!(audit, id);
    }
    assert_has!(audit, "cv_", "cp_");
    assert_eq!(kinds(&keyed, "jitter"), "case decision fact");
    assert_eq!(kinds(&keyed, "src/upload.rs"), "");

    repo.baton("agent grant codex --deny memory").ok();
    assert_eq!(kinds(&codex, "jitter"), "conversation work");
    repo.baton("sharing off").ok();
    assert_eq!(search(&codex, "jitter")["left_out"], 0);
    assert_eq!(kinds(&codex, "jitter"), "");

    let work = repo.baton("work list").json()["work"][0]["work_id"].take();
    let share =
        |purpose| json!({ "target_agent": "codex", "purpose": purpose, "work_ids": [work] });
    repo.agent("claude").call("share_context", share("decide"));
    assert_eq!(kinds(&codex, "jitter"), "");
    repo.agent("claude").call("share_context", share("continue"));
    assert_eq!(kinds(&codex, "jitter"), "work");
}

#[test]
fn the_index_follows_each_change_and_a_rebuild() {
    let repo = connected();
    let (chat, claude) = (cut_off(&repo), repo.agent("claude"));
    claude.checkpoint(json!({ "objective": "Tune the queue", "next_action": "Ask about zebras" }));
    assert_eq!((kinds(&repo, "zebra"), kinds(&repo, "okapi")), ("work".into(), String::new()));
    chat.asks("Now rename the okapi module");
    claude.checkpoint(json!({ "next_action": "Ask about lions" }));
    let all_found = || ["zebra", "okapi", "lion", "queue"].map(|word| kinds(&repo, word));
    assert_eq!(all_found(), ["", "conversation", "work", "work"]);
    assert_eq!(repo.baton("rebuild").json()["changed"], false);

    let backup = repo.sandbox.path("all.tar");
    repo.baton("backup").arg(&backup).ok();
    repo.baton("restore --yes").arg(&backup).ok();
    assert_eq!(all_found(), ["", "conversation", "work", "work"]);
}

#[test]
fn what_is_erased_or_forbidden_leaves_the_index() {
    let repo = connected();
    let data = repo.sandbox.home().folder("../data");
    repo.agent("codex").checkpoint(json!({ "objective": "Count the quokkas" }));
    repo.chat(1).asks("Rename the okapi").edits("okapi.rs");
    repo.chat(2).asks("Feed the narwhal");
    for word in ["okapi", "quokka"] {
        let found = search(&repo, word);
        repo.baton("erase --yes").arg(found["hits"][0].text("id")).ok();
        assert_eq!(data.files_holding(word), [] as [PathBuf; 0]);
        assert_eq!(kinds(&repo, word), "");
    }
    assert_eq!(kinds(&repo, "okapi.rs"), "");

    assert_eq!(kinds(&repo, "narwhal"), "conversation");
    repo.baton("setup claude --undo --yes").ok();
    assert_eq!(kinds(&repo, "narwhal"), "");
    repo.call("tidy", json!({}));
    repo.sandbox.stop();
    assert_eq!(data.files_holding("narwhal"), [] as [PathBuf; 0]);
}

#[test]
fn a_path_gives_the_conversations_that_changed_it() {
    let repo = connected();
    let (first, claude) = (repo.chat(1), repo.agent("claude"));
    first
        .minutes_ago(5)
        .asks("Make the uploader retry on 503, with a longer delay each time")
        .edits("src/upload.rs");
    claude.call("record_decision", json!({ "action": "Retry five times", "rationale": "Enough" }));
    first.checkpoints(
        &claude,
        json!({ "objective": "Retries", "decisions": ["Never retry a 400"] }),
    );
    first
        .minutes_ago(0)
        .asks("Now write a page of the manual about all of that")
        .edits("docs/retry.md")
        .finishes("Written.");
    repo.chat(2).minutes_ago(90).asks("Explain src/upload.rs").edits("src/other.rs");
    repo.chat(3).minutes_ago(60).asks("Tidy it").edits("src/upload.rs");

    let absolute = repo.path.join("src/upload.rs");
    for (folder, path) in [
        (".", "src/upload.rs"),
        (".", "upload.rs"),
        ("src", "./upload.rs"),
        ("docs", absolute.to_str().unwrap()),
    ] {
        let found = repo.folder(folder).baton("search").arg(path).json();
        assert_eq!(found.column("hits", "file"), ["src/upload.rs"; 2], "{path}");
        assert_has!(found["hits"][0]["text"], "Make the uploader retry");
        assert_has!(found["hits"][0]["decided"], "Retry five times", "Never retry a 400");
        assert_eq!(
            (found["hits"][1].text("text"), &found["hits"][1]["decided"]),
            ("Tidy it", &Value::Null)
        );
    }
    assert_eq!(search(&repo, "src/").list("hits").len(), 3);
    assert_eq!(kinds(&repo, "src/absent.rs"), "");
}

#[test]
fn work_list_and_resume_find_what_the_search_finds() {
    let repo = project();
    let claude = repo.agent("claude");
    let start = |session: &str, notes: Value| {
        claude.checkpoint(notes.with(json!({ "session_id": session })))
    };
    start(
        "a",
        json!({ "objective": "Cache the prices", "decisions": ["Choose SQLite over Redis"] }),
    );
    start("a", json!({ "completed_work": ["Migrated the invoices"] }));
    start("b", json!({ "objective": "Print the prices" }));

    let codex = repo.agent("codex");
    for query in ["sqlite", "why did we pick SQLite?", "migrating invoice", "cache prices", "cach"]
    {
        let listed = codex.call("list_work", json!({ "query": query }));
        assert_eq!(listed.column("work", "objective"), ["Cache the prices"], "{query}");
        let brief = repo.call("resume", json!({ "query": query }));
        assert_eq!(brief["work_id"], listed["work"][0]["work_id"], "{query}");
    }
    assert_eq!(codex.call("list_work", json!({ "query": "zebra" }))["work"], json!([]));
}

#[test]
fn resume_finds_a_conversation_behind_many_newer_ones() {
    let repo = connected();
    repo.chat(0).minutes_ago(600).asks("Translate the invoices").says("I will start with gettext.");
    for number in 1..45 {
        repo.chat(number).asks(&format!("Convert table {number}")).finishes("Done.");
    }
    assert_has!(
        repo.agent("codex").call("resume", json!({ "query": "gettext" })),
        "Translate the invoices"
    );
}

#[test]
#[ignore = "needs the model"]
fn work_and_conversations_are_found_by_meaning_as_they_change() {
    let model = baton_tests::recall::model().expect("a model in BATON_MODEL_DIR");
    let repo = connected();
    repo.sandbox.stop();
    let (chat, claude) = (repo.chat(1), repo.agent_with_model("claude", Some(&model)));
    chat.asks("Customers should get their money back within two weeks");
    claude.checkpoint(json!({ "summary": "Rotate the log files at midnight" }));
    let settled = |query| {
        search(&claude, query);
        repo.settle();
        assert_eq!(search(&claude, query)["by_meaning"], true);
        kinds(&claude, query)
    };
    assert_eq!(settled("refunding a buyer"), "conversation");
    assert_eq!(settled("speeding up photos"), "");
    assert_eq!(settled("archiving server logging nightly"), "work");

    claude.checkpoint(json!({ "objective": "Make pictures load faster" }));
    assert_eq!(settled("speeding up photos"), "work");
    assert_eq!(settled("archiving server logging nightly"), "");
    assert_eq!(
        claude.call("list_work", json!({ "query": "speeding up photos" })).list("work").len(),
        1
    );
}

#[test]
fn the_person_searches_every_project_at_once() {
    let repo = about_jitter();
    let ledger = repo.sandbox.repo("ledger");
    ledger.agent("codex").checkpoint(json!({ "objective": "Remove the jitter" }));

    let found = repo.call("search_everywhere", json!({ "query": "jitter" }));
    let (elsewhere, here): (Vec<_>, Vec<_>) =
        found["hits"].as_array().unwrap().iter().partition(|hit| hit["project"] == "ledger");
    assert_eq!(Vec::from_iter(elsewhere.iter().map(|hit| hit.text("text"))), ["Remove the jitter"]);
    let mut found_here = Vec::from_iter(here.iter().map(|hit| hit.text("kind")));
    found_here.sort_unstable();
    assert_eq!(found_here.join(" "), kinds(&repo, "jitter"));
}
