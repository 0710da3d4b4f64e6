//! Sloppy arguments, as clients and models really send them. The conversions have their own tests in
//! `crates/api/src/arguments`.

use crate::prelude::*;

#[test]
fn bent_arguments_are_taken_on_every_surface() {
    let repo = project();
    let rest = repo.keyed_agent("ci");
    let fact = json!({ "entity": "api", "key": "port", "value": 8080, "horizon_class": "Stable", "valid_to": "" });
    let query = json!({ "query": "port", "entity": "", "top_k": "5", "wait_for_previous": true });
    for caller in [&repo.agent("gemini") as &dyn Caller, &rest.mcp(Era::Stateless), &rest, &repo] {
        caller.call("store_fact", fact.clone());
        assert_eq!(caller.call("query_facts", query.clone()).column("rows", "value"), ["8080"]);
    }
    assert_eq!(rest.get("/v1/facts?entity=&top_k=1").json().column("facts", "value"), ["8080"]);
}

#[test]
fn a_checkpoint_keeps_a_field_that_baton_does_not_know() {
    let repo = project();
    let gemini = repo.agent("gemini");
    let saved = gemini.checkpoint(json!({
        "objective": "Add login", "work_id": "", "pending_work": "Test expiry", "final": "false", "risks": ["Cookies"],
    }));
    assert_has!(saved["notices"], "`risks`", "`metadata`");
    let read = repo.call("get_checkpoint", json!({ "checkpoint_id": saved["checkpoint_id"] }));
    assert_eq!(read["metadata"], json!({ "risks": ["Cookies"] }));
    assert_eq!(read["pending_work"], json!(["Test expiry"]));
    gemini.refused("resume", json!({ "risks": [] })).is("INVALID_ARGUMENT").names("risks");
}

#[test]
fn the_finder_takes_them_for_itself_and_for_the_tool_that_it_calls() {
    let gemini = project().baton("mcp --agent gemini --tools core").mcp(Era::Handshake);
    gemini.checkpoint(json!({ "objective": "Add login" }));
    let arguments = json!({ "status": "Working", "agent": "", "limit": "5" });
    for (name, arguments) in
        [("list_work", arguments.clone()), ("mcp_baton_list_work", arguments.to_string().into())]
    {
        let call = json!({ "name": name, "arguments": arguments, "query": "", "wait_for_previous": false });
        assert_eq!(gemini.call("more_tools", call).column("work", "objective"), ["Add login"]);
    }
    let found = gemini.call("more_tools", json!({ "name": "", "arguments": "", "query": "lease" }));
    assert!(found.column("tools", "name").contains(&"punch_in"));
}
