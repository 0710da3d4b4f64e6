//! Soundly signed entries that say anything, as a paired device or an export could bring. The store must take them in,
//! show them, carry on from them and still verify.
#![no_main]

use std::collections::BTreeSet;

use baton_fuzz::history::{self, Draft};
use baton_fuzz::{Store, json, seeds};
use baton_log::Id;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, room: usize, seed: u32| {
    json::mutate(data, size, room, seed)
});

const LISTS: [&str; 7] = [
    "workspace_list",
    "agent_list",
    "review_list",
    "session_browse",
    "list_handoffs",
    "artefact_list",
    "list_checkpoints",
];
const LISTS_OF_A_WORKSPACE: [&str; 10] = [
    "list_work",
    "resume",
    "query_facts",
    "memory_view",
    "memory_queue",
    "memory_freshness",
    "memory_contradictions",
    "export_facts",
    "list_entities",
    "get_constraints",
];
/// Each is called with every value that the lists have under its argument's name.
const DETAILS: [(&str, &str); 10] = [
    ("get_work", "work_id"),
    ("check_lineage", "work_id"),
    ("work_brief", "work_id"),
    ("get_checkpoint", "checkpoint_id"),
    ("memory_history", "fact_id"),
    ("memory_reverify", "fact_id"),
    ("review_show", "review_id"),
    ("get_handoff", "handoff_id"),
    ("accept_handoff", "handoff_id"),
    ("artefact_get", "artefact_id"),
];

libfuzzer_sys::fuzz_target!(init: plant(), |data: &[u8]| {
    let drafts = history::parse(data);
    if drafts.is_empty() {
        return;
    }
    let store = Store::empty();
    let call = |operation, input| store.call(None, operation, input);
    let path = store.file("export", history::export(history::sign(drafts)));
    if call("import", json!({ "path": path, "trust": true })).is_none() {
        return;
    }

    let mut shown = Value::from_iter(LISTS.map(|list| call(list, json!({}))));
    for workspace in values("workspace_id", &shown[0]) {
        let here = json!({ "workspace": workspace });
        let lists = LISTS_OF_A_WORKSPACE.map(|list| call(list, here.clone()));
        shown = json!([shown, lists]);
        call("retrieve_cases", json!({ "workspace": workspace, "task": "the build" }));
        call("check_constraints", json!({ "workspace": workspace, "action_description": "git push" }));
        call("store_fact", json!({ "workspace": workspace, "entity": "api", "key": "port", "value": "1" }));
        store.call(Some("codex"), "resume", here);
    }
    for (operation, argument) in DETAILS {
        for value in values(argument, &shown) {
            call(operation, json!({ argument: value }));
        }
    }
    for kind in ["fact", "decision", "case"] {
        call("memory_browse", json!({ "kind": kind }));
    }
    call("tidy", json!({}));
    let verified = call("verify", json!({})).expect("a verdict");
    assert_eq!(verified["ok"], true, "{verified}");
});

fn values(field: &str, within: &Value) -> BTreeSet<String> {
    let fields = within.as_object().into_iter().flat_map(|fields| fields.values());
    let inner = fields.chain(within.as_array().into_iter().flatten());
    let own = within[field].as_str().map(str::to_owned);
    inner.flat_map(|inner| values(field, inner)).chain(own).collect()
}

/// Short histories, which are quick to try: a run of entries, after the workspaces and agents that it mentions.
fn plant() {
    let demo = std::env::var("DEMO_EXPORT").map(|path| std::fs::read_to_string(path).unwrap());
    let exports = [seeds::text("tests/compatibility/0.1/export.jsonl"), demo.unwrap_or_default()];
    let histories = exports.map(|export| history::in_export(&export));
    seeds::plant(histories.iter().flat_map(|all| {
        all.chunks(15).map(move |run| {
            let named: Vec<Id> = run.iter().flat_map(|it| [it.workspace, it.agent]).collect();
            let is_needed = |draft: &&Draft| {
                named.contains(&draft.subject) && run.iter().all(|other| other.id != draft.id)
            };
            json!(Vec::from_iter(all.iter().filter(is_needed).chain(run))).to_string()
        })
    }));
}
