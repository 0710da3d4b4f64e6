//! Importing a colleague's export brings in their work and facts, but none of their keys, permissions or rules.

use crate::prelude::*;

const PUSH: &str = "git push --force origin main";

/// One project, on our machine and on a colleague's.
fn colleagues() -> (Folder, Folder) {
    let ours = project();
    let theirs = sandbox().clone_repo(&ours.path, "shop");
    (ours, theirs)
}

fn send(from: &Folder, to: &Folder, flags: &str) -> String {
    let file = from.sandbox.path("export.jsonl");
    from.baton("export").arg(&file).ok();
    to.baton(format!("import {flags}").trim()).arg(&file).ok()
}

fn fact(value: &str) -> Value {
    json!({ "entity": "api", "key": "port", "value": value })
}

fn verdict(agent: &Mcp) -> Value {
    let event = json!({ "event": "action_proposed", "tool_name": "Bash", "tool_parameters": { "command": PUSH } });
    agent.call("publish_context_event", event)["verdict"].take()
}

#[test]
fn their_work_and_facts_arrive_once_under_a_name_that_is_theirs() {
    let (ours, theirs) = colleagues();
    let codex = theirs.agent("codex");
    let cited = codex.call("store_fact", fact("9090"))["fact_id"].take();
    let done = json!([{ "text": "Chose a port", "evidence": [cited] }]);
    codex.checkpoint(json!({ "objective": "Add login", "completed_work": done }));
    codex.save("scratch", json!({ "draft": 1 }));
    theirs.baton("constraint add").arg("Never force-push to main").ok();
    let claude = ours.agent("claude");
    assert_eq!(verdict(&claude), "pass");

    let entries = ours.sandbox.entries();
    let rehearsed = send(&theirs, &ours, "--dry-run");
    assert_has!(rehearsed, "Would copy 2 records", "Never force-push to main", "sessions: ");
    assert_eq!(ours.sandbox.entries(), entries);
    assert_eq!(send(&theirs, &ours, ""), rehearsed.replace("Would copy", "Copied"));
    assert_has!(send(&theirs, &ours, ""), "Copied 0 records", "2 here before");

    let author =
        format!("codex@{:.12}", theirs.baton("verify").json()["signers"][0].as_str().unwrap());
    let rows = claude.call("query_facts", json!({ "query": "port" }));
    assert_eq!(rows.column("rows", "actor"), [author.as_str()]);
    let brief = claude.resume(1000);
    assert_has!(brief, "Add login", author.as_str());
    assert_lacks!(brief, "not found");
    assert_eq!(verdict(&claude), "pass");
    claude.checkpoint(json!({ "work_id": ours.baton("work list").json()["work"][0]["work_id"], "summary": "Ours now" }));
    assert_has!(ours.agent("codex").resume(1000), "Add login", "Ours now");
}

#[test]
fn their_keys_revocations_and_approvals_do_nothing_here() {
    let (ours, theirs) = colleagues();
    let key = theirs.baton("agent add ci").json();
    let request = json!({ "action_summary": "Push", "payload": { "command": PUSH } });
    theirs.baton("constraint add").arg("Never force-push to main").ok();
    let asked = theirs.agent("claude").call("approval_request", request);
    theirs.baton("review resolve --approve").arg(asked.text("review_id")).ok();
    theirs.baton("agent add codex").ok();
    theirs.baton("agent revoke codex").ok();
    ours.baton("constraint add").arg("Never force-push to main").ok();
    ours.agent("codex").call("store_fact", fact("8080"));

    let report = send(&theirs, &ours, "");
    ours.baton("rebuild").ok();
    ours.sandbox.http().with_key(key.text("key")).get("/v1/facts").problem(401);
    assert_has!(ours.agent("codex").call("query_facts", json!({})), "8080");
    assert_eq!(verdict(&ours.agent("claude")), "block");
    assert_has!(report, "keys: 2", "approvals: 1", "grants: ");
}

#[test]
fn what_they_did_to_our_records_does_not_come_back() {
    let (ours, theirs) = colleagues();
    let stored = ours.agent("codex").call("store_fact", fact("8080"));
    let rule = ours.baton("constraint add").arg("Never force-push to main").json();
    ours.baton("agent grant codex --deny memory").ok();
    let file = ours.sandbox.path("ours.jsonl");
    ours.baton("export").arg(&file).ok();
    // Fall back to a plain import for release 0.1, which trusts every export and has no `--trust` flag.
    if !theirs.baton("import --trust").arg(&file).output().status.success() {
        theirs.baton("import").arg(&file).ok();
    }
    theirs.baton("erase --yes").arg(stored.text("fact_id")).ok();
    theirs.baton("constraint suspend").arg(rule.text("constraint_id")).ok();
    theirs.baton("agent grant codex --allow memory").ok();

    send(&theirs, &ours, "");
    assert_eq!(ours.call("query_facts", json!({})).column("rows", "value"), ["8080"]);
    assert_eq!(verdict(&ours.agent("claude")), "block");
    ours.agent("codex").refused("store_fact", fact("1")).is("CAPABILITY_DENIED");
}

#[test]
fn their_remotes_do_not_join_two_of_our_projects() {
    let machine = sandbox();
    let (shop, bank, theirs) = (machine.repo("shop"), machine.repo("bank"), sandbox().repo("both"));
    for (ours, name) in [(&shop, "shop"), (&bank, "bank")] {
        let remote = format!("remote add {name} https://example.com/team/{name}.git");
        ours.git(&remote).ok();
        theirs.git(&remote).ok();
        ours.call("store_fact", fact(name));
    }
    theirs.call("store_fact", json!({ "entity": "their", "key": "note", "value": "hello" }));
    send(&theirs, &shop, "");
    assert_lacks!(shop.call("query_facts", json!({})), "bank");
}

#[test]
fn a_trusted_export_brings_its_keys_and_doctor_lists_them() {
    let (ours, old) = colleagues();
    let key = old.baton("agent add ci").json();
    ours.baton("agent add own").ok();
    let listed = || String::from_utf8(ours.baton("doctor").output().stdout).unwrap();
    send(&old, &ours, "--trust");
    ours.sandbox.http().with_key(key.text("key")).call("query_facts", json!({}));
    assert_has!(listed(), key.text("key_id"), "of ci");
    assert_lacks!(listed(), "of own");
    ours.baton("agent key revoke").arg(key.text("key_id")).ok();
    assert_lacks!(listed(), key.text("key_id"));
}

#[test]
fn a_restored_store_still_knows_its_own_exports_and_keys() {
    let ours = project();
    let (backup, export) = (ours.sandbox.path("all.tar"), ours.sandbox.path("all.jsonl"));
    let key = ours.baton("agent add ci").json();
    ours.baton("backup").arg(&backup).ok();
    ours.baton("constraint add").arg("Never force-push to main").ok();
    ours.baton("export").arg(&export).ok();

    for machine in [sandbox().clone_repo(&ours.path, "shop"), ours] {
        machine.baton("restore --yes").arg(&backup).ok();
        let report = String::from_utf8(machine.baton("doctor").output().stdout).unwrap();
        assert_lacks!(report, key.text("key_id"));
        assert_lacks!(machine.baton("import").arg(&export).ok(), "Copied");
        assert_eq!(verdict(&machine.agent("claude")), "block");
    }
}
