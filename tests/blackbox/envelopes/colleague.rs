//! Envelopes that go to a machine which is not paired.

use std::fs;

use super::*;

const PASSWORD: &str = "hunter2hunter2";

#[test]
fn the_person_imports_an_envelope_once_and_an_agent_is_told_to_ask() {
    let machines = Machines::unpaired();
    let Machines { desk, other } = &machines;
    other.agent("gemini").checkpoint(json!({ "objective": "Fix the footer" }));
    desk.baton("constraint add").arg("Never edit README.md").ok();
    let (task, _) = machines.leave_task(json!({ "message": "Mind the pennies" }));
    machines.save(&task).ok();

    let package = as_package(fs::read_to_string(machines.file()).unwrap());
    other
        .agent("codex")
        .refused("accept_handoff", package)
        .is("CAPABILITY_DENIED")
        .names("baton import");
    other.baton("handoff accept").arg(machines.file()).refused().names("baton import");
    let import = |flags: &str| other.baton(&format!("import {flags}")).arg(machines.file());
    import(&format!("--signer {:032}", 0)).refused().names("not among");
    let entries = other.sandbox.entries();
    let planned = import("--dry-run").json();
    assert_eq!(
        planned["copied"]["records"],
        json!({ "artefacts": 1, "checkpoints": 2, "facts": 1 })
    );
    assert_eq!(other.sandbox.entries(), entries);

    let signer = planned["signers"][0].as_str().unwrap();
    assert_has!(
        import(&format!("--signer {signer}")).ok(),
        &format!("Signed by {signer}"),
        "Mind the pennies"
    );
    machines.assert_arrived(&task);
    assert_has!(other.agent("codex").resume(500), &format!("claude@{signer:.12}"));
    assert_lacks!(other.baton("constraint list").ok(), "README");

    let entries = other.sandbox.entries();
    let again = import("--dry-run").json();
    assert_eq!(again["added"], 0);
    let state = other.baton("import").arg(machines.file()).json();
    assert_has!(
        other.baton("artefact get").arg(state["handoff"].text("state_artefact_id")).ok(),
        r#""step":3"#
    );
    assert_eq!(other.sandbox.entries(), entries);
}

#[test]
fn a_file_holds_only_its_task_and_no_secret_that_was_not_shown() {
    let machines = Machines::unpaired();
    let claude = machines.desk.agent("claude");
    let url = format!("postgres://app:{PASSWORD}@db/app");
    claude.checkpoint(json!({ "session_id": "other", "objective": "Plan the zanzibarquux" }));
    claude.call("store_fact", json!({ "entity": "task", "key": "password", "value": PASSWORD }));
    let dump = claude.call("artefact_put", json!({ "text": url }));
    let private = claude.call("artefact_put", json!({ "text": "not cited" }));
    let metadata = json!({ "reasoning": format!("zanzibarquux {}", private["artefact_id"]) });
    claude.checkpoint(json!({ "objective": format!("Connect to {url}"), "references": [dump["artefact_id"]], "metadata": metadata }));
    let (task, _) = machines.leave_task(json!({}));
    let dump_hash = format!(r#"{{"hash":"{}""#, &dump.text("artefact_id")[4..]);

    assert_has!(machines.save(&task).env("CLAUDECODE", "1").ok(), "only the person may save it");
    assert_lacks!(fs::read_to_string(machines.file()).unwrap(), &dump_hash);
    assert_has!(machines.save(&task).ok(), &format!("{} holds a secret", dump.text("artefact_id")));
    let text = fs::read_to_string(machines.file()).unwrap();
    assert_has!(text, &dump_hash, "[secret:");
    assert_lacks!(text, PASSWORD, "zanzibarquux", &private.text("artefact_id")[4..]);

    machines.other.baton("import").arg(machines.file()).ok();
    let read = machines
        .other
        .agent("codex")
        .call("artefact_get", json!({ "artefact_id": dump["artefact_id"] }));
    assert_lacks!(read, PASSWORD);
    assert_has!(machines.desk.baton("erase --yes").arg(&task.log).ok(), "task.json");
}

#[test]
fn an_artefact_that_only_another_agent_cites_stays_behind() {
    let machines = Machines::unpaired();
    let desk = &machines.desk;
    let (claude, gemini) = (desk.agent("claude"), desk.agent("gemini"));
    let private = gemini.call("artefact_put", json!({ "text": "not cited by its owner" }));
    let own = claude.call("artefact_put", json!({ "text": LOG }));
    gemini.call("artefact_put", json!({ "text": LOG, "tool_origin": "zanzibarquux" }));
    let (private, own) = (private.text("artefact_id"), own.text("artefact_id"));
    claude.checkpoint(json!({ "objective": "Sum the cart", "references": [&private[..16], own] }));

    let listed = desk.baton("handoff create -o").arg(machines.file()).ok();
    let (included, left_out) = listed.split_once("Left out").unwrap();
    assert_has!(included, own);
    assert_has!(left_out, &private[..16], "stays private");
    assert_lacks!(fs::read_to_string(machines.file()).unwrap(), &private[4..], "zanzibarquux");
}

#[test]
fn a_refused_file_does_not_register_the_agent_that_it_is_for() {
    let machines = Machines::unpaired();
    let (task, _) = machines.leave_task(json!({ "target_agent": "zanzibarquux" }));
    machines.save(&task).ok();

    machines.other.baton("handoff accept").arg(machines.file()).refused().names("baton import");
    assert_lacks!(machines.other.baton("agent list").ok(), "zanzibarquux");
}

#[test]
fn an_envelope_without_contents_is_imported_and_names_the_work_that_it_lacks() {
    let machines = Machines::unpaired();
    let (task, _) = machines.leave_task(json!({}));
    let envelope = machines.desk.call("get_handoff", json!({ "handoff_id": task.handoff }));
    fs::write(machines.file(), envelope.to_string()).unwrap();

    let imported = machines.other.baton("import").arg(machines.file()).json();
    assert_eq!(imported["handoff"]["not_included"], json!([task.work]));
    let state = imported["handoff"].text("state_artefact_id");
    assert_has!(machines.other.baton("artefact get").arg(state).ok(), "half to even");
}

#[test]
fn a_removed_device_counts_as_someone_else() {
    let machines = Machines::paired();
    machines.sync();
    machines.other.baton("sync remove first").ok();
    let (task, _) = machines.leave_task(json!({}));
    machines.save(&task).ok();

    machines.other.baton("handoff accept").arg(machines.file()).refused().names("baton import");
    machines.other.baton("import").arg(machines.file()).ok();
    assert_lacks!(machines.other.baton("work list").ok(), &task.work);
    assert_has!(machines.other.agent("codex").resume(500), "Round the total", "claude@");
}

#[test]
fn an_inline_envelope_is_imported_from_a_file() {
    let machines = Machines::unpaired();
    let (_, envelope) = machines.leave_task(json!({ "inline": true }));
    fs::write(machines.file(), format!("{envelope:#}")).unwrap();

    machines.other.baton("import").arg(machines.file()).ok();
    assert_has!(machines.other.agent("codex").resume(500), "Round the total");
}
