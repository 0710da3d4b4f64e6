//! Tests of importing someone else's export.

use baton_log::{Entry, Id};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::kernel::{Failure, agent, sql};
use crate::testing::Machine;

const AUTHORS: [&str; 3] = ["person", "claude", "codex"];
const PUSH: &str = "git push --force origin main";

/// Calls an operation in the global workspace, which is the same on both machines.
#[track_caller]
fn call(machine: &Machine, who: &str, operation: &str, input: Value) -> Value {
    try_call(machine, who, operation, input).unwrap()
}

fn try_call(
    machine: &Machine,
    who: &str,
    operation: &str,
    mut input: Value,
) -> baton_api::Result<Value> {
    if baton_api::operation(operation)?.in_workspace {
        input["workspace"] = "global".into();
    }
    machine.advance(1);
    machine.try_call(who, operation, input)
}

fn send(from: &Machine, to: &Machine, trust: bool) -> Value {
    let path = from.folder().join("export.jsonl");
    call(from, "person", "export", json!({ "path": path }));
    call(to, "person", "import", json!({ "path": path, "trust": trust }))
}

fn store(machine: &Machine, who: &str, value: &str) -> Value {
    let fact = json!({ "entity": "api", "key": "port", "value": value });
    call(machine, who, "store_fact", fact)["fact_id"].take()
}

fn facts(machine: &Machine) -> Vec<Value> {
    serde_json::from_value(call(machine, "person", "query_facts", json!({}))["rows"].take())
        .unwrap()
}

fn values(machine: &Machine) -> String {
    facts(machine).iter().filter_map(|row| row["value"].as_str()).sorted().join(" ")
}

fn checkpoint(machine: &Machine, who: &str, mut fields: Value) -> Value {
    (fields["session_id"], fields["token_budget"]) = ("s".into(), 800.into());
    call(machine, who, "session_checkpoint", fields)
}

fn work(machine: &Machine) -> Vec<Id> {
    let sql = "SELECT subject FROM view_work ORDER BY subject";
    machine.core.shared.store.read(|db| sql::Sql::column(db, sql, [])).unwrap()
}

fn brief(machine: &Machine, work: Id) -> String {
    call(machine, "person", "resume", json!({ "work_id": format!("wk_{work}") })).to_string()
}

#[test]
fn only_current_versions_are_copied_and_a_later_export_replaces_the_copy() {
    let (theirs, ours) = (Machine::new(), Machine::new());
    store(&theirs, "codex", "1");
    store(&theirs, "codex", "2");
    let secret = json!({ "entity": "me", "key": "pin", "value": "0", "private": true });
    call(&theirs, "codex", "store_fact", secret);
    assert_eq!(send(&theirs, &ours, false)["copied"]["set_aside"]["private facts"], 1);
    assert_eq!(send(&theirs, &ours, false)["added"], 0);
    assert_eq!(values(&ours), "2");

    store(&theirs, "codex", "3");
    let last = store(&theirs, "codex", "4");
    assert_eq!(send(&theirs, &ours, false)["added"], 1);
    assert_eq!(values(&ours), "4");

    call(&theirs, "codex", "delete_fact", json!({ "fact_id": last }));
    let withdrawn = send(&theirs, &ours, false)["copied"]["withdrawn"].take();
    assert_eq!(withdrawn, json!([facts(&ours)[0]["fact_id"]]));
}

#[test]
fn a_fact_that_was_replaced_for_a_time_keeps_the_rest_of_its_validity() {
    let (theirs, ours) = (Machine::new(), Machine::new());
    store(&theirs, "codex", "usual");
    let january = json!({
        "entity": "api", "key": "port", "value": "winter", "valid_from": "2026-01-01", "valid_to": "2026-02-01",
    });
    call(&theirs, "codex", "store_fact", january);
    send(&theirs, &ours, false);
    for (day, value) in [("2025-12-31", "usual"), ("2026-01-15", "winter"), ("2026-02-01", "usual")]
    {
        let rows = call(&ours, "person", "query_facts", json!({ "as_of": day }))["rows"].take();
        assert_eq!((&rows[0]["value"], &rows[1]), (&json!(value), &Value::Null), "{day}");
    }
}

#[test]
fn a_copy_waits_for_review_where_the_person_has_decided() {
    let (theirs, ours) = (Machine::new(), Machine::new());
    store(&theirs, "person", "1");
    send(&theirs, &ours, false);
    call(&ours, "person", "memory_reverify", json!({ "fact_id": facts(&ours)[0]["fact_id"] }));
    for value in ["2", "3"] {
        store(&theirs, "person", value);
        send(&theirs, &ours, false);
        assert_eq!(values(&ours), "1");
        let items = call(&ours, "person", "review_list", json!({}))["items"].take();
        assert_eq!((&items[0]["sides"][1]["text"], &items[1]), (&json!(value), &Value::Null));
    }
}

#[test]
fn what_we_erased_stays_out_with_its_later_revisions() {
    let (theirs, ours) = (Machine::new(), Machine::new());
    store(&theirs, "codex", "1");
    checkpoint(&theirs, "codex", json!({ "objective": "Add login" }));
    send(&theirs, &ours, false);
    for id in [facts(&ours)[0]["fact_id"].take(), format!("wk_{}", work(&ours)[0]).into()] {
        call(&ours, "person", "erase", json!({ "id": id, "all_versions": true }));
    }
    assert_eq!(send(&theirs, &ours, false)["added"], 0);
    store(&theirs, "codex", "2");
    checkpoint(&theirs, "codex", json!({ "summary": "More" }));
    assert_eq!(send(&theirs, &ours, false)["added"], 0);
}

#[test]
fn our_work_comes_back_only_as_their_continuation_of_it() {
    for they_trust_us in [false, true] {
        let (theirs, ours) = (Machine::new(), Machine::new());
        store(&ours, "claude", "1");
        checkpoint(&ours, "claude", json!({ "objective": "Add login", "next_action": "Ours" }));
        let own = work(&ours)[0];
        send(&ours, &theirs, they_trust_us);
        assert_eq!(send(&theirs, &ours, false)["added"], 0);

        let work_id = format!("wk_{}", work(&theirs)[0]);
        for step in ["Theirs", "Later"] {
            checkpoint(&theirs, "person", json!({ "work_id": work_id, "next_action": step }));
            assert_eq!(send(&theirs, &ours, false)["added"], 1);
            let other = work(&ours).into_iter().filter(|id| *id != own).exactly_one().unwrap();
            let told = brief(&ours, other);
            assert!([step, "Add login", "person@"].iter().all(|it| told.contains(it)), "{told}");
            assert!(brief(&ours, own).contains("Ours"));
        }
    }
}

#[test]
fn a_fork_arrives_as_a_fork_and_a_third_store_adds_no_duplicate() {
    let [first, second, ours] = [(); 3].map(|()| Machine::new());
    let start = checkpoint(&first, "codex", json!({ "objective": "Add login" }));
    for summary in ["Left", "Right"] {
        let side = json!({ "summary": summary, "supersedes": start["checkpoint_id"] });
        checkpoint(&first, "codex", side);
    }
    send(&first, &second, false);
    assert_eq!(send(&second, &ours, false)["added"], 3);
    assert_eq!(send(&first, &ours, false)["added"], 0);
    let work_id = format!("wk_{}", work(&ours)[0]);
    let lineage = call(&ours, "person", "check_lineage", json!({ "work_id": work_id }));
    assert_eq!((&lineage["checkpoints"], &lineage["heads"]), (&json!(3), &json!(2)));
}

/// Performs a random operation as the person or an agent. It does not matter if the operation is
/// refused.
fn act(machine: &Machine, random: &mut fastrand::Rng) {
    let (who, agent) = (AUTHORS[random.usize(..3)], AUTHORS[random.usize(1..3)]);
    let mut any = |operation, input, list: &str, field: &str| {
        let listed = call(machine, "person", operation, input)[list].take();
        random.choice(listed.as_array().unwrap()).map_or(Value::Null, |row| row[field].clone())
    };
    let fact = any("query_facts", json!({}), "rows", "fact_id");
    let rule = any("get_constraints", json!({}), "constraints", "constraint_id");
    let review = any("review_list", json!({}), "items", "review_id");
    let work_id = random.choice(work(machine)).map(|id| format!("wk_{id}"));
    let (key, value) = (random.u8(..3).to_string(), random.u32(..).to_string());
    let (who, operation, input) = match random.u8(..14) {
        0..3 => (who, "store_fact", json!({ "entity": "api", "key": key, "value": value })),
        3..5 => (
            who,
            "session_checkpoint",
            json!({ "session_id": "s", "token_budget": 99, "summary": value, "work_id": work_id }),
        ),
        5 => (who, "delete_fact", json!({ "fact_id": fact })),
        6 => ("person", "erase", json!({ "id": fact, "all_versions": random.bool() })),
        7 => ("person", "agent_add", json!({ "name": agent })),
        8 => ("person", "agent_revoke", json!({ "name": agent })),
        9 => ("person", "agent_grant", json!({ "name": agent, "allow": ["memory"] })),
        10 => ("person", "declare_constraint", json!({ "assertion": "Never run rm -rf" })),
        11 => (
            "person",
            "set_constraint_status",
            json!({ "constraint_id": rule, "status": "suspended" }),
        ),
        12 => (
            agent,
            "approval_request",
            json!({ "action_summary": "Push", "payload": { "command": PUSH } }),
        ),
        _ => ("person", "review_resolve", json!({ "review_id": review, "action": "approve" })),
    };
    baton_api::operation(operation).unwrap();
    let _ = try_call(machine, who, operation, input);
}

/// A snapshot of what an import must not change: grants, keys, constraints and their verdicts, and
/// each local record with whatever superseded it.
fn standing(machine: &Machine) -> Vec<String> {
    let verdict = |agent, command| {
        let event = json!({ "event": "action_proposed", "tool_name": "Bash", "tool_parameters": { "command": command } });
        let judged = try_call(machine, agent, "publish_context_event", event);
        format!("{:?}", judged.map(|mut it| it["verdict"].take()).map_err(|error| error.code))
    };
    // Checking actions raises each rule's count of violations.
    let mut rules = call(machine, "person", "get_constraints", json!({}))["constraints"].take();
    rules.as_array_mut().unwrap().iter_mut().for_each(|rule| rule["fired"] = Value::Null);
    let mut standing = vec![
        verdict("bystander", PUSH),
        verdict("bystander", "rm -rf build"),
        call(machine, "person", "agent_list", json!({})).to_string(),
        rules.to_string(),
    ];
    let own_authors = AUTHORS.map(agent::id);
    let mut note = |db: &rusqlite::Connection, entry: Entry| {
        if own_authors.contains(&entry.header.agent) && entry.header.kind != "origin/1" {
            let sql = "SELECT child FROM parents WHERE parent = ?";
            let children: Vec<Id> = sql::Sql::column(db, sql, [entry.id()])?;
            standing.push(format!("{} {} {children:?}", entry.id(), entry.body.is_some()));
        }
        Ok::<_, Failure>(())
    };
    machine.core.shared.store.read(|db| baton_log::for_each(db, |it| note(db, it))).unwrap();
    standing.into_iter().sorted().collect()
}

#[test]
fn no_import_changes_a_verdict_a_grant_a_key_or_a_record_of_ours() {
    let mut copied = 0;
    for seed in 0..3 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let [theirs, ours, laptop] = [(); 3].map(|()| Machine::new());
        let remote = tempfile::tempdir().unwrap();
        let started = call(&ours, "person", "sync_init", json!({ "remote": remote.path() }));
        let join =
            json!({ "remote": remote.path(), "invite": started["invite"], "name": "laptop" });
        call(&laptop, "person", "sync_join", join);
        let rule = json!({ "assertion": "Never force-push", "severity": "critical" });
        let rule = call(&ours, "person", "declare_constraint", rule)["constraint_id"].take();
        let in_force = json!({ "constraint_id": rule, "status": "active" });
        let both = || [&ours, &laptop].map(standing);
        let sync = || [&ours, &laptop, &ours].map(|it| call(it, "person", "sync", json!({})));

        for _ in 0..2 {
            (0..12).for_each(|_| act(&ours, random));
            call(&ours, "person", "set_constraint_status", in_force.clone());
            // When they import our export with `trust`, their later entries can supersede, delete
            // or erase ours.
            send(&ours, &theirs, seed != 0);
            (0..24).for_each(|_| act(&theirs, random));
            // Take one snapshot first and discard it, because asking for verdicts registers a new
            // agent.
            both();
            sync();
            let before = both();
            assert!(before[0].iter().any(|line| line.contains(r#"String("block")"#)));
            copied += send(&theirs, &ours, false)["added"].as_u64().unwrap();
            assert_eq!(both(), before, "seed {seed}");
            assert_eq!(call(&ours, "person", "rebuild", json!({}))["changed"], false);
            sync();
            assert_eq!(both(), before, "seed {seed}");
            assert_eq!(send(&theirs, &laptop, false)["added"], 0, "seed {seed}");
        }
    }
    assert!(copied > 0);
}
