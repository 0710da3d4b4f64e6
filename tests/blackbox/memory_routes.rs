//! Memory over REST, with a bearer key.

use crate::memory::fact;
use crate::prelude::*;

const REVIEW: &str = "/v1/console/review";

#[track_caller]
fn put(http: &Http, fact: Value) -> Value {
    let response = http.send("PUT", "/v1/facts", fact);
    assert_eq!(response.status, 201, "{response:?}");
    response.json()
}

#[test]
fn facts_are_put_read_exported_and_deleted() {
    let ci = project().keyed_agent("ci");
    let stored =
        put(&ci, fact("port", "80").with(json!({ "confidence": 0.7, "actor": "someone" })));
    assert_eq!(
        (stored.text("value"), stored.text("actor"), &stored["confidence"]),
        ("80", "ci", &json!(0.7))
    );
    let path = format!("/v1/facts/{}", stored.text("fact_id"));
    assert_eq!(ci.get(&path).json(), stored);
    let bulk = ci.send("PUT", "/v1/facts/bulk", json!([fact("host", "a"), fact("zone", "b")]));
    assert_eq!((bulk.status, bulk.json().column("facts", "value")), (201, vec!["a", "b"]));
    assert_eq!(ci.get("/v1/facts/entity/api").json().list("facts").len(), 3);
    ci.get("/v1/facts?as_of=soon").problem(400).names("as_of");
    assert_eq!(ci.send("DELETE", &path, "").json()["deleted"], true);
    ci.get(&path).problem(404);

    let first = ci.get("/v1/facts/export?limit=2").json();
    assert_eq!(
        (first.column("facts", "value"), &first["facts"][0]["deleted"]),
        (vec!["80", "a"], &json!(true))
    );
    let rest = ci.get(&format!("/v1/facts/export?cursor={}", first.text("next_cursor"))).json();
    assert_eq!((rest.column("facts", "value"), &rest["has_more"]), (vec!["b"], &json!(false)));
    assert_eq!(ci.get("/v1/facts/export?since=2999-01-01").json()["facts"], json!([]));
    ci.get("/v1/facts/export?cursor=nonsense").problem(400);
}

#[test]
fn a_consolidation_is_undone_by_either_route() {
    let shop = project();
    let (ci, cd) = (shop.keyed_agent("ci"), shop.keyed_agent("cd"));
    let targets = [put(&ci, fact("live", "yes")), put(&cd, fact("live", "no"))]
        .map(|mut fact| fact["fact_id"].take());
    let input = json!({ "entity": "api", "key": "live", "canonical_value": "yes", "target_fact_ids": targets, "consolidation_id": "" });
    let consolidate = |more| ci.send("POST", &format!("{REVIEW}/consolidations"), input.with(more));
    consolidate(json!({ "target_fact_ids": [] })).problem(400).names("invalid_request");
    consolidate(json!({ "target_fact_ids": ["f_none"] })).problem(404).names("target_not_found");
    consolidate(json!({ "protected_fact_ids": targets })).problem(409).names("target_pinned");

    let contradictions = || ci.get(&format!("{REVIEW}/contradictions")).json().number("count");
    for by_path in [true, false] {
        let receipt = consolidate(json!({})).json()["receipt"].take();
        assert_eq!(contradictions(), 0);
        let (path, body) = match by_path {
            true => (format!("{}/undo", receipt.text("consolidation_id")), json!({})),
            false => (
                "undo".to_owned(),
                json!({ "canonical_fact_id": receipt["canonical_fact_id"], "source_fact_ids": [] }),
            ),
        };
        let undo = || ci.send("POST", &format!("{REVIEW}/consolidations/{path}"), &body).json();
        assert_eq!(undo()["restored_fact_ids"], json!(targets));
        assert_eq!((undo().text("status"), contradictions()), ("already_undone", 1));
    }
    ci.send("POST", &format!("{REVIEW}/consolidations/none/undo"), "").problem(404);
    ci.refused("memory_undo", json!({ "canonical_fact_id": targets[0] })).is("INVALID_ARGUMENT");
}

#[test]
fn a_key_sees_and_expires_only_what_is_its_to_read() {
    let machine = sandbox();
    machine.configure("port = 0\n[freshness]\nvolatile_stale_hours = 0\n");
    let (shop, bank) = (machine.repo("shop"), machine.repo("bank"));
    let ci = shop.keyed_agent("ci");
    let volatile = |key, value| fact(key, value).with(json!({ "horizon_class": "volatile" }));
    let hidden = [
        bank.agent("claude").call("store_fact", volatile("vault", "open")),
        bank.agent("codex").call("store_fact", volatile("vault", "shut")),
        shop.agent("claude")
            .call("store_fact", volatile("vault", "mine").with(json!({ "private": true }))),
    ];
    let (stale, fresh) = (put(&ci, volatile("build", "green")), put(&ci, fact("port", "80")));
    let queue = || ci.get(&format!("{REVIEW}/queue")).json();
    eventually("the fact is stale", || queue()["count"] != 0);
    assert_eq!(queue().column("runs", "fact_id"), [stale.text("fact_id")]);
    assert_eq!((queue().number("live_count"), queue().number("left_out")), (0, 0));
    assert_lacks!(ci.get("/v1/facts/export").body, "vault");

    let ids: Vec<_> =
        hidden.iter().chain([&stale, &fresh]).map(|fact| fact.text("fact_id")).collect();
    let expire =
        |ids: &[&str]| ci.send("POST", &format!("{REVIEW}/expiries"), json!({ "fact_ids": ids }));
    let done = expire(&ids).json();
    assert_eq!(done["expired"], json!([stale["fact_id"]]));
    assert_eq!(
        done.column("skipped", "reason"),
        ["not_found", "not_found", "not_found", "not_stale"]
    );
    expire(&[]).problem(400);
}
