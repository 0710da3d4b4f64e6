//! Commands accept a prefix of an id in place of the whole id.

use crate::prelude::*;

/// Abbreviates an id to its type prefix and six characters.
fn start(id: &str) -> &str {
    &id[..id.find('_').unwrap() + 7]
}

#[test]
fn the_person_may_shorten_every_kind_of_id() {
    let repo = project();
    let claude = repo.agent("claude");
    let key = repo.baton("agent add ci").json();
    let saved = claude.checkpoint(json!({ "objective": "Add login" }));
    let fact = claude.call("store_fact", json!({ "entity": "api", "key": "port", "value": "1" }));
    repo.agent("codex").call("store_fact", json!({ "entity": "api", "key": "port", "value": "2" }));
    let review = repo.baton("review list").json()["items"][0].take();
    let handoff = claude.call("create_handoff", json!({ "session_id": "task" }));
    let parked = claude.call("artefact_put", json!({ "text": "log" }));
    let rule = repo.baton("constraint add").arg("Never force-push").json();
    claude.call("punch_in", json!({ "resource": "README.md" }));
    let lease = repo.baton("lease list").json()["punchcards"][0].take();
    let workspace = repo.baton("workspace list").json()["workspaces"][0].take();
    let keep = format!("review resolve {} --keep", start(review.text("review_id")));

    for (line, id) in [
        ("resume --work", saved.text("work_id")),
        ("work log", saved.text("work_id")),
        ("work show", saved.text("checkpoint_id")),
        ("work diff", saved.text("checkpoint_id")),
        ("export out --work", saved.text("work_id")),
        ("work list --workspace", workspace.text("workspace_id")),
        ("memory show", fact.text("fact_id")),
        ("review show", review.text("review_id")),
        (&keep, fact.text("fact_id")),
        ("review undo", review.text("review_id")),
        ("handoff accept --agent codex", handoff.text("handoff_id")),
        ("handoff revoke", handoff.text("handoff_id")),
        ("artefact extend", parked.text("artefact_id")),
        ("constraint suspend", rule.text("constraint_id")),
        ("lease release", lease.text("id")),
        ("agent key revoke", key.text("key_id")),
    ] {
        assert_has!(repo.baton(line).arg(start(id)).json(), id);
    }

    let asked = claude.call("approval_request", json!({ "action_summary": "Deploy" }));
    let sharing = json!({ "target_agent": "codex", "purpose": "review", "session_ids": ["task"] });
    claude.save("task", json!({}));
    let shared = claude.call("share_context", sharing);
    for (operation, argument, reply) in
        [("approval_status", "request_id", asked), ("revoke_context", "boundary_id", shared)]
    {
        let id = reply.text(argument);
        assert_eq!(repo.call(operation, json!({ argument: start(id) }))[argument], id);
    }
}

#[test]
fn a_start_that_several_share_lists_them_for_the_person_and_tells_an_agent_nothing() {
    let repo = project();
    // Ids use 32 characters, so among 33 ids at least two start with the same one.
    let facts = (0..33).map(|n| json!({ "entity": "api", "key": format!("k{n}"), "value": "v" }));
    let stored = repo.call("store_facts", json!({ "facts": Vec::from_iter(facts) }));
    let mut ids = stored.column("facts", "fact_id");
    ids.sort_unstable();
    let pair = ids.windows(2).find(|pair| pair[0][..3] == pair[1][..3]).unwrap();
    let shared = &pair[0][..3];

    let refusal = repo.baton("memory delete").arg(shared).refused().is("INVALID_ARGUMENT");
    refusal.names(pair[0]).names(pair[1]);

    let outsider = repo.sandbox.repo("elsewhere").keyed_agent("ci");
    for typed in [shared, start(pair[0])] {
        let refusal = outsider.refused("get_fact", json!({ "fact_id": typed })).is("NOT_FOUND");
        assert_lacks!(refusal.message, pair[0]);
    }
}

#[test]
fn erasing_takes_no_guesses() {
    let repo = project();
    let fact = repo.baton("memory add api port 8080").json();
    let id = fact.text("fact_id");
    repo.baton("erase --yes").arg(&id[..3]).refused().names("too short");

    repo.agent("claude").save(start(id), json!({}));
    repo.baton("erase --yes").arg(start(id)).ok();
    assert_eq!(repo.baton("memory show").arg(id).json()["value"], "8080");

    repo.baton("erase --yes").arg(&id[..10]).ok();
    repo.baton("memory show").arg(id).refused();
}
