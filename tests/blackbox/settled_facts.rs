//! Once the person has chosen a fact's value, agents cannot change it without the person's review.

use crate::prelude::*;

fn fact(value: &str) -> Value {
    json!({ "entity": "incident:api", "key": "port", "value": value })
}

fn first_review(shop: &Folder) -> Value {
    shop.baton("review list").json()["items"][0]["review_id"].take()
}

fn resolve(shop: &Folder, verdict: Value) -> Value {
    shop.call("review_resolve", json!({ "review_id": first_review(shop) }).with(verdict))
}

/// Has two agents store different values for one fact. Returns the id of the first agent's, which is 8080.
fn contest(shop: &Folder) -> Value {
    let first = shop.agent("claude").call("store_fact", fact("8080"))["fact_id"].take();
    assert_eq!(shop.agent("codex").call("store_fact", fact("9090"))["outcome"], "contested");
    first
}

/// Asserts that the fact has a single value, 8080, and returns its id.
#[track_caller]
fn standing(agent: &Mcp) -> Value {
    let mut found = agent.call("query_facts", json!({}));
    assert_eq!(found.column("rows", "value"), ["8080"]);
    found["rows"][0]["fact_id"].take()
}

fn consolidation(target: &Value, value: &str) -> Value {
    json!({ "entity": "incident:api", "key": "port", "canonical_value": value, "target_fact_ids": [target] })
}

#[test]
fn no_agent_replaces_deletes_or_consolidates_what_the_person_settled() {
    let ways: [fn(&Folder); 5] = [
        |shop| drop(resolve(shop, json!({ "record_id": contest(shop), "action": "keep" }))),
        |shop| {
            contest(shop);
            resolve(shop, json!({ "action": "merge", "text": "8080" }));
        },
        |shop| drop(shop.call("store_fact", fact("8080"))),
        |shop| {
            shop.agent("claude").call("store_fact", fact("8080"));
            assert_eq!(shop.call("store_fact", fact("8080"))["outcome"], "reverified");
        },
        |shop| {
            let written = shop.call("store_fact", fact("1"))["fact_id"].take();
            shop.agent("claude")
                .call("store_fact", fact("8080").with(json!({ "supersedes": written })));
            resolve(shop, json!({ "action": "approve" }));
        },
    ];
    let machine = sandbox();
    for (number, settle) in ways.iter().enumerate() {
        let shop = machine.repo(&format!("shop{number}"));
        shop.git(&format!("remote add origin https://example.com/shop{number}.git")).ok();
        settle(&shop);
        let claude = shop.agent("claude");
        let id = standing(&claude);
        assert_eq!(claude.call("store_fact", fact("7070"))["outcome"], "proposed", "way {number}");
        claude.refused("delete_fact", json!({ "fact_id": id })).is("CAPABILITY_DENIED");
        claude.refused("memory_consolidate", consolidation(&id, "7070")).names("target_pinned");
        assert_eq!(resolve(&shop, json!({ "action": "reject" }))["kind"], "proposal");
        assert_eq!(standing(&claude), id);

        shop.call("memory_pin", json!({ "fact_id": id, "pinned": false }));
        assert_eq!(claude.call("store_fact", fact("6060"))["outcome"], "stored");
    }
}

#[test]
fn no_agent_undoes_a_consolidation_that_the_person_settled() {
    let shop = project();
    let claude = shop.agent("claude");
    let first = claude.call("store_fact", fact("1"))["fact_id"].take();
    let receipt =
        claude.call("memory_consolidate", consolidation(&first, "8080"))["receipt"].take();
    assert_eq!(shop.agent("codex").call("store_fact", fact("9090"))["outcome"], "contested");
    let kept =
        resolve(&shop, json!({ "action": "keep", "record_id": receipt["canonical_fact_id"] }));
    let undo = json!({ "consolidation_id": receipt["consolidation_id"] });
    claude.refused("memory_undo", undo.clone()).names("target_pinned");

    shop.call("review_undo", json!({ "review_id": kept["review_id"] }));
    assert_eq!(claude.call("memory_undo", undo)["status"], "undone");
}

#[test]
fn an_imported_note_is_not_the_persons_decision() {
    let shop = project();
    shop.write("../notes.md", "Receipts print on port 9100\n");
    shop.baton("import ../notes.md").ok();
    let claude = shop.agent("claude");
    let note = claude.call("query_facts", json!({}))["rows"][0]["fact_id"].take();
    assert_eq!(claude.call("delete_fact", json!({ "fact_id": note }))["deleted"], true);
}
