//! Envelopes that go to a paired device which has not synced since.

use std::fs;

use super::*;

#[test]
fn a_saved_envelope_is_whole_and_a_later_sync_duplicates_nothing() {
    let machines = Machines::paired();
    let Machines { desk, other: laptop } = &machines;
    laptop.agent("gemini").checkpoint(json!({ "objective": "Fix the footer" }));
    let (task, _) = machines.leave_task(json!({}));
    assert_has!(machines.save(&task).ok(), &task.work, "2 checkpoints", "1 fact", &task.log);

    for _ in 0..2 {
        let accepted = laptop.baton("handoff accept --agent codex").arg(machines.file()).json();
        assert_eq!(accepted.get("yet_to_arrive"), None);
    }
    machines.assert_arrived(&task);
    assert_has!(laptop.baton("handoff list").ok(), &task.handoff, "accepted");
    assert_eq!(
        laptop.agent("codex").checkpoint(json!({ "next_action": "Ship it" }))["work_id"],
        task.work
    );

    machines.sync();
    assert_eq!(desk.baton("rebuild").json()["digest"], laptop.baton("rebuild").json()["digest"]);
    assert_eq!(desk.baton("review list").json()["items"], json!([]));
    assert_eq!(desk.baton("work list").ok().matches("Sum the cart").count(), 1);
    assert_has!(desk.baton("work show").arg(&task.work).ok(), "Ship it");
}

#[test]
fn an_envelope_hides_nothing_that_the_device_had() {
    let machines = Machines::paired();
    let port = |value| json!({ "entity": "api", "key": "port", "value": value });
    let claude = machines.desk.agent("claude");
    claude.call("store_fact", port("8080"));
    machines.sync();
    claude.call("store_fact", port("9090"));
    machines.save(&machines.leave_task(json!({})).0).ok();
    assert_lacks!(fs::read_to_string(machines.file()).unwrap(), "\\\"port\\\"");

    machines.other.baton("handoff accept").arg(machines.file()).ok();
    assert_has!(machines.other.baton("memory history api port").ok(), "9090");
}

#[test]
fn the_person_hands_a_task_over_and_accepts_it_for_its_target() {
    let machines = Machines::paired();
    let (task, _) = machines.leave_task(json!({}));
    let create = || machines.desk.baton("handoff create --to codex");
    create().env("CLAUDECODE", "1").refused().is("CAPABILITY_DENIED");
    assert_has!(create().ok(), "Sum the cart", "1 fact", &task.log);
    create().arg("-o").arg(machines.file()).ok();
    create().arg("-o").arg(machines.file()).refused().is("CONFLICT");

    let entries = machines.other.sandbox.entries();
    machines
        .other
        .baton("handoff accept --agent gemini")
        .arg(machines.file())
        .refused()
        .is("CAPABILITY_DENIED");
    assert!(
        machines.other.sandbox.entries() <= entries + 2,
        "only the agent and the project may be new"
    );
    machines.other.baton("handoff accept").arg(machines.file()).ok();
    machines.assert_arrived(&task);
    assert_has!(machines.other.baton("handoff list").ok(), "accepted  person  codex");
}

#[test]
fn an_inline_envelope_brings_the_work_and_names_what_it_cannot_hold() {
    let machines = Machines::paired();
    let (task, envelope) = machines.leave_task(json!({ "inline": true }));
    assert_has!(envelope.text("notice"), &task.log);

    let codex = machines.other.agent("codex");
    assert_eq!(
        codex.call("accept_handoff", as_package(&envelope))["yet_to_arrive"],
        json!([task.log])
    );
    assert_has!(codex.resume(500), "Round the total");
}

#[test]
fn an_inline_envelope_from_a_store_with_much_unsynced_still_gives_the_latest_checkpoint() {
    let machines = Machines::paired();
    let noise = String::from_iter((0..2000u32).map(|n| blake3::hash(&n.to_le_bytes()).to_string()));
    machines.desk.agent("gemini").save("other", json!({ "noise": noise }));
    let (task, envelope) = machines.leave_task(json!({ "inline": true }));
    assert!(envelope.to_string().len() < 48_000);

    let accepted = machines.other.agent("codex").call("accept_handoff", as_package(&envelope));
    assert_has!(accepted["checkpoint"], "Sum the cart", "Round the total", "(by claude) No floats");
    assert_has!(accepted["yet_to_arrive"], &task.work, &task.fact);
    machines.sync();
    machines.assert_arrived(&task);
}

#[test]
fn an_envelope_from_a_large_store_leaves_out_what_the_other_device_has() {
    let machines = Machines::paired();
    let notes = (0..2100).map(|n| format!("- Shelf {n} holds part {}\n", n * 7));
    machines
        .desk
        .baton("import")
        .arg(machines.desk.write("../notes.md", String::from_iter(notes)))
        .ok();
    assert!(machines.desk.sandbox.entries() > 2100);
    machines.sync();
    machines.desk.baton("sync").ok();
    let erased =
        machines.desk.call("store_fact", json!({ "entity": "api", "key": "pin", "value": "1" }));
    machines.desk.baton("erase --yes").arg(erased.text("fact_id")).ok();
    let (task, envelope) = machines.leave_task(json!({ "inline": true }));

    let codex = machines.other.agent("codex");
    assert_eq!(
        codex.call("accept_handoff", as_package(&envelope))["yet_to_arrive"],
        json!([task.log])
    );
    machines.save(&task).ok();
    assert!(machines.file().metadata().unwrap().len() < 100_000);
    machines.other.baton("handoff accept --agent codex").arg(machines.file()).ok();
    machines.assert_arrived(&task);
}

#[test]
fn an_envelope_without_contents_says_what_is_missing() {
    let machines = Machines::paired();
    let without_contents = |task: &Task| {
        let envelope = machines.desk.call("get_handoff", json!({ "handoff_id": task.handoff }));
        fs::write(machines.file(), envelope.to_string()).unwrap();
        machines.other.baton("handoff accept --agent codex").arg(machines.file())
    };
    let (task, _) = machines.leave_task(json!({}));
    without_contents(&task)
        .refused()
        .is("KEYCHAIN_UNAVAILABLE")
        .names("baton sync")
        .names("baton import");

    machines.sync();
    let later = machines
        .desk
        .agent("claude")
        .checkpoint(json!({ "session_id": "other", "objective": "Add tax" }));
    let handoff = machines.desk.baton("handoff create").arg(later.text("work_id")).json();
    let task = Task { handoff: handoff.text("handoff_id").into(), ..task };
    assert_has!(without_contents(&task).ok(), "Yet to arrive", later.text("work_id"));
}

#[test]
fn after_a_restore_on_a_new_machine_the_missing_key_is_named_with_a_way_round() {
    let machines = Machines::unpaired();
    let (task, _) = machines.leave_task(json!({}));
    machines.desk.baton("backup").arg(machines.file()).ok();
    machines.other.baton("restore --yes").arg(machines.file()).ok();

    let codex = machines.other.agent("codex");
    let refusal = codex.refused("accept_handoff", json!({ "handoff_id": task.handoff }));
    refusal
        .is("KEYCHAIN_UNAVAILABLE")
        .names("lacks the key")
        .names(&format!("baton handoff create {}", task.work));
    let again = machines.other.baton("handoff create").arg(&task.work).json();
    codex.call("accept_handoff", json!({ "handoff_id": again["handoff_id"] }));
}

#[test]
fn a_project_that_is_kept_local_leaves_only_at_the_persons_word_and_stays_local() {
    let machines = Machines::paired();
    let (task, _) = machines.leave_task(json!({}));
    machines
        .desk
        .agent("claude")
        .call("store_fact", json!({ "entity": "api", "key": "host", "value": "zanzibarquux" }));
    machines.desk.baton("sync keep-local").ok();

    assert_has!(machines.save(&task).env("CLAUDECODE", "1").ok(), "Left out", "keeps local");
    assert_lacks!(fs::read_to_string(machines.file()).unwrap(), "Sum the cart");
    let accept = || machines.other.baton("handoff accept --agent codex").arg(machines.file()).ok();
    assert_has!(accept(), "Yet to arrive", &task.work);

    assert_has!(machines.save(&task).ok(), "shop, which is kept local");
    accept();
    machines.assert_arrived(&task);
    assert_has!(machines.other.baton("sync status").json()["kept_local"], "shop");
    assert!(
        machines
            .other
            .folder(machines.other.sandbox.data())
            .files_holding("zanzibarquux")
            .is_empty()
    );
}

#[test]
fn a_file_is_refused_whole_if_any_line_is_changed_and_opens_if_it_is_only_reformatted() {
    let machines = Machines::paired();
    let (task, _) = machines.leave_task(json!({}));
    machines.save(&task).ok();
    let text = fs::read_to_string(machines.file()).unwrap();
    let accept = |text: &str| {
        fs::write(machines.file(), text).unwrap();
        machines.other.baton("handoff accept").arg(machines.file())
    };
    machines.other.baton("handoff list").ok();
    machines.other.agent("codex").call("list_sessions", json!({}));
    machines.other.baton("memory add api port 1").ok();
    let entries = machines.other.sandbox.entries();

    let lines = Vec::from_iter(text.lines());
    for n in 1..lines.len() - 1 {
        let without = [&lines[..n], &lines[n + 1..]].concat().join("\n");
        accept(&without).refused().is("TAMPERED");
    }
    accept(&text[..text.len() / 2]).refused().is("TAMPERED");
    accept(&text.replace("Round the total", "Delete the cart")).refused().is("TAMPERED");
    assert_eq!(machines.other.sandbox.entries(), entries);

    let indented = format!("{:#}", serde_json::from_str::<Value>(&text).unwrap());
    for same in [format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")), indented] {
        accept(&same).ok();
    }
    machines.assert_arrived(&task);
}
