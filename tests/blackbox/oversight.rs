//! What the person sees and corrects, across agents and projects.

use crate::prelude::*;

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|row| row.text(field)).collect()
}

#[test]
fn work_is_archived_and_finished_from_the_command_line() {
    let repo = project();
    let saved = repo.agent("claude").checkpoint(json!({ "objective": "Add login" }));
    let on_it = |command: &str| repo.baton(command).arg(saved.text("work_id")).ok();
    let lists = |command: &str| repo.baton(command).ok().contains("Add login");

    on_it("work archive");
    assert_eq!([lists("work list"), lists("work list --archived")], [false, true]);
    on_it("work archive --undo");
    assert_eq!([lists("work list"), lists("work list --status done")], [true, false]);
    on_it("work finish");
    assert!(lists("work list --status done"));
}

#[test]
fn a_correction_keeps_the_agents_notes_and_finishing_ends_the_work() {
    let repo = project();
    let notes = json!({ "objective": "Add login", "next_action": "Use cookies", "pending_work": ["Test expiry"] });
    let saved = repo.agent("claude").checkpoint(notes);
    let correct = |head: &Value, step: &str| {
        repo.call("work_correct", json!({ "supersedes": head, "next_action": step }))
    };
    let work = correct(&json!([saved["checkpoint_id"]]), "Use tokens");
    let work = correct(&work["heads"], "Use passkeys");
    assert_eq!([work.text("objective"), work.text("next_step")], ["Add login", "Use passkeys"]);

    let head =
        repo.agent("codex").call("get_checkpoint", json!({ "checkpoint_id": work["heads"][0] }));
    assert_eq!([head.text("agent"), head.text("revised_by")], ["claude", "person"]);
    assert_eq!(head["pending_work"], json!(["Test expiry"]));
    assert!(
        repo.call("resume", json!({}))
            .text("brief")
            .contains("Next step (by person): Use passkeys")
    );

    repo.call("erase", json!({ "id": saved["checkpoint_id"] }));
    let listed = repo.call("list_work", json!({}));
    assert_eq!(each(&listed["work"], "next_step"), ["Use passkeys"]);
    assert!(!listed.to_string().contains("Add login"));

    repo.refused("work_correct", json!({ "supersedes": work["heads"] })).is("INVALID_ARGUMENT");
    repo.refused("work_correct", json!({ "supersedes": [], "finish": true }))
        .is("INVALID_ARGUMENT");
    let work = repo.call("work_correct", json!({ "supersedes": work["heads"], "finish": true }));
    assert_eq!((work.text("status"), work.get("next_step")), ("done", None));
}

#[test]
fn a_correction_is_refused_if_a_checkpoint_has_landed_unseen() {
    let repo = project();
    let claude = repo.agent("claude");
    let first = claude.checkpoint(json!({ "objective": "Add login" }));
    let second = claude.checkpoint(json!({ "next_action": "Test expiry" }));
    let on = |saved: &Value, change: Value| {
        json!({ "supersedes": [saved["checkpoint_id"]] }).with(change)
    };
    repo.refused("work_correct", on(&first, json!({ "finish": true }))).is("CONFLICT");
    repo.refused("work_correct", on(&first, json!({ "next_action": "Stop" }))).is("CONFLICT");
    assert_eq!(repo.call("list_work", json!({}))["work"][0]["forked"], false);

    claude.checkpoint(on(&first, json!({ "next_action": "Use passkeys" })));
    repo.refused("work_correct", on(&second, json!({ "finish": true }))).is("CONFLICT");
}

#[test]
fn archived_work_is_hidden_until_its_next_checkpoint() {
    let repo = project();
    let claude = repo.agent("claude");
    let work_id = &claude.checkpoint(json!({ "objective": "Add login" }))["work_id"];
    let listed = |archived| repo.call("list_work", json!({ "archived": archived }))["work"].clone();
    repo.call("work_archive", json!({ "work_id": work_id, "archived": true }));
    assert_eq!((listed(false), &listed(true)[0]["work_id"]), (json!([]), work_id));
    assert!(repo.call("resume", json!({})).text("brief").contains("Nothing to resume"));

    claude.checkpoint(json!({ "next_action": "Carry on" }));
    assert_eq!((listed(true), &listed(false)[0]["work_id"]), (json!([]), work_id));
}

#[test]
fn the_preview_is_another_agents_brief_and_leaves_no_trace() {
    let repo = project();
    let secret = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let claim = json!({ "text": "Wrote it", "evidence": ["file:absent.rs"] });
    let saved = repo
        .agent("claude")
        .checkpoint(json!({ "objective": format!("Use {secret}"), "completed_work": [claim] }));
    let asked = json!({ "work_id": saved["work_id"], "token_budget": 400 });
    let preview = repo.call("work_brief", asked.clone());
    assert!(!preview.text("brief").contains(&secret));
    assert_eq!(repo.call("audit", json!({}))["events"], json!([]));
    // Ignore the line that names the author, since it also gives an age that may differ.
    let body =
        |brief: &str| brief.lines().filter(|line| !line.contains("claude")).collect::<String>();
    let given = repo
        .baton("call")
        .env("CODEX_SANDBOX", "1")
        .arg("resume")
        .arg(asked.to_string())
        .try_json()
        .unwrap();
    assert_eq!(body(preview.text("brief")), body(given.text("brief")));

    let checked = repo.call("checkpoint_check", json!({ "checkpoint_id": saved["checkpoint_id"] }));
    assert_eq!(each(&checked["evidence"], "mark"), ["not found"]);
}

#[test]
fn the_person_hands_work_to_an_agent_that_could_not_read_it() {
    let repo = project();
    let work_id = &repo.agent("claude").checkpoint(json!({ "objective": "Add login" }))["work_id"];
    let (codex, work) = (repo.keyed_agent("codex"), json!({ "work_id": work_id }));
    codex.refused("get_work", work.clone()).is("CAPABILITY_DENIED");
    let handoff =
        repo.call("work_hand_off", json!({ "work_id": work_id, "target_agent": "codex" }));
    codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
    assert_eq!(codex.call("get_work", work.clone())["work"]["objective"], "Add login");
    assert_eq!(each(&repo.call("work_handoffs", work)["handoffs"], "status"), ["accepted"]);
}

#[test]
fn every_agents_sessions_are_listed_with_their_versions() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    claude.save("task", json!({ "step": 1 }));
    claude.save("task", json!({ "step": 2 }));
    codex.save("task", json!({}));
    codex.call("archive_session", json!({ "session_id": "task" }));

    let first = repo.call("session_browse", json!({ "limit": 1, "query": "TAS" }));
    assert_eq!((&first["sessions"][0]["archived"], &first["left_out"]), (&json!(true), &json!(1)));
    let second = repo.call("session_browse", json!({ "cursor": first["next_cursor"] }));
    assert_eq!(each(&second["sessions"], "agent"), ["claude"]);
    let id = &second["sessions"][0]["id"];
    let current = repo.call("session_inspect", json!({ "id": id }));
    let earlier = json!({ "id": id, "version_id": current["versions"][1]["version_id"] });
    assert_eq!(current["state"], json!({ "step": 2 }));
    assert_eq!(repo.call("session_inspect", earlier)["state"], json!({ "step": 1 }));
}

#[test]
fn memory_is_browsed_by_kind_across_projects_a_page_at_a_time() {
    let repo = project();
    let (here, there) = (repo.agent("claude"), repo.sandbox.repo("elsewhere").agent("codex"));
    let fact = |key, value| json!({ "entity": "api", "key": key, "value": value });
    let old = here.call("put_fact", fact("port", "8080"));
    there.call("store_fact", fact("host", "localhost"));
    here.call("store_fact", fact("port", "9090"));
    here.call("record_decision", json!({ "action": "Use SQLite", "rationale": "Offline" }));
    here.call("record_case", json!({ "task": "Upgrade", "action": "Ran it", "outcome": "Broke" }));
    let browse = |input| repo.call("memory_browse", input);

    for query in ["", "api"] {
        let first = browse(json!({ "kind": "fact", "query": query, "limit": 1 }));
        let rest =
            browse(json!({ "kind": "fact", "query": query, "cursor": first["next_cursor"] }));
        let mut values = [each(&first["items"], "text"), each(&rest["items"], "text")].concat();
        values.sort_unstable();
        assert_eq!((values, rest.get("next_cursor")), (vec!["9090", "localhost"], None));
    }
    let then = browse(json!({ "kind": "fact", "known_at": old["stored_at"] }));
    assert_eq!(each(&then["items"], "text"), ["8080"]);
    let mut dated = fact("runtime", "Node 18");
    dated["valid_to"] = json!("2020-01-01");
    here.call("store_fact", dated);
    let holds = |as_of: Option<&str>| {
        browse(json!({ "kind": "fact", "as_of": as_of })).to_string().contains("Node 18")
    };
    assert!(holds(Some("2019-01-01")) && !holds(None));

    here.checkpoint(json!({ "decisions": [{ "decision": "Use WAL", "rationale": "Readers" }] }));
    assert_eq!(
        each(&browse(json!({ "kind": "decision" }))["items"], "title"),
        ["Use WAL", "Use SQLite"]
    );
    let case = &browse(json!({ "kind": "case" }))["items"][0];
    assert_eq!(
        repo.call("memory_inspect", json!({ "id": case["id"] }))["case"]["action"],
        "Ran it"
    );
}

#[test]
fn equal_artefacts_count_once() {
    let repo = project();
    for (agent, text) in [("claude", "four"), ("codex", "four"), ("codex", "seven!!")] {
        repo.agent(agent).call("artefact_put", json!({ "text": text }));
    }
    assert_eq!(repo.call("artefact_usage", json!({})), json!({ "count": 2, "size_bytes": 11 }));
}

#[test]
fn adopting_creates_what_the_check_promised() {
    let repo = project();
    let adopt = |check| repo.call("workspace_adopt", json!({ "check": check }))["create"].clone();
    let planned = adopt(true);
    assert!(each(&planned, "path").contains(&"INIT.md"));
    assert_eq!((adopt(false), adopt(true)), (planned, json!([])));
}
