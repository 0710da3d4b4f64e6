use baton_recall::tokens;
use serde_json::{Value, json};

use crate::kernel::Source;
use crate::testing::Machine;

fn slots(bundle: &Value) -> Vec<&str> {
    let interventions = bundle["interventions"].as_array().unwrap();
    interventions.iter().map(|intervention| intervention["slot"].as_str().unwrap()).collect()
}

fn publish(machine: &Machine, event: Value) -> Value {
    machine.call("codex", "publish_context_event", event)
}

fn edit(path: &str) -> Value {
    json!({ "event": "action_proposed", "tool_name": "Edit", "tool_parameters": { "file_path": path } })
}

/// A test machine on which Claude has saved a checkpoint, a rule and two facts.
fn busy() -> Machine {
    let machine = Machine::new();
    let pending: Vec<String> =
        (0..40).map(|step| format!("Convert \"table\" number {step}")).collect();
    let work = json!({ "session_id": "s", "token_budget": 900, "objective": "Migrate the cart", "pending_work": pending });
    machine.call("claude", "session_checkpoint", work);
    machine.call(
        "claude",
        "declare_constraint",
        json!({ "assertion": "Never edit files under vendor/", "severity": "critical" }),
    );
    for (entity, value) in
        [("vendor/cart.rs", "Patched for rounding"), ("tests", "tests/cart.rs is slow")]
    {
        machine.call(
            "claude",
            "store_fact",
            json!({ "entity": entity, "key": "note", "value": value }),
        );
    }
    machine
}

#[test]
fn an_empty_project_has_nothing_to_say() {
    let machine = Machine::new();
    for event in [
        json!({ "event": "work_opened" }),
        json!({ "event": "file_in_focus", "path": "a.rs" }),
        edit("a.rs"),
    ] {
        assert_eq!(publish(&machine, event)["decision"], "nothing_to_say");
    }
    assert_eq!(
        slots(&publish(&machine, json!({ "event": "context_compacting" }))),
        ["next_action"]
    );
}

#[test]
fn opening_work_fills_each_slot_within_the_budget() {
    let machine = busy();
    machine.call("codex", "approval_request", json!({ "action_summary": "Drop the old table" }));
    let bundle = publish(&machine, json!({ "event": "work_opened" }));
    assert_eq!(slots(&bundle), ["orient", "next_action", "approval", "warning"]);
    for budget in (200..1200).step_by(50) {
        let bundle = publish(&machine, json!({ "event": "work_opened", "token_budget": budget }));
        assert!(tokens::estimate(&bundle.to_string()) <= budget, "{budget}: {bundle}");
        assert_eq!(slots(&bundle)[0], "orient", "{budget}");
        assert!(
            !bundle["interventions"][0]["text"].as_str().unwrap().ends_with('…') || budget < 300,
            "{budget}: {bundle}"
        );
    }
}

#[test]
fn a_file_brings_its_rules_and_its_own_facts() {
    let bundle = publish(&busy(), json!({ "event": "file_in_focus", "path": "vendor/cart.rs" }));
    assert_eq!(slots(&bundle), ["warning", "orient"]);
    assert!(bundle.to_string().contains("rounding"), "{bundle}");
}

#[test]
fn an_action_is_blocked_until_approved_and_then_passes_once() {
    let machine = busy();
    let blocked = publish(&machine, edit("vendor/cart.rs"));
    assert_eq!(
        (&blocked["verdict"], slots(&blocked)),
        (&json!("block"), vec!["warning", "approval"])
    );

    let request = json!({ "action_summary": "Patch", "tool_name": "Edit", "tool_parameters": { "file_path": "vendor/cart.rs" } });
    let id = machine.call("codex", "approval_request", request)["request_id"].take();
    assert_eq!(publish(&machine, edit("vendor/cart.rs"))["interventions"][1]["about_id"], id);
    machine.call("person", "approval_decide", json!({ "request_id": id, "decision": "approve" }));
    let verdicts = [(); 2].map(|()| publish(&machine, edit("vendor/cart.rs"))["verdict"].take());
    assert_eq!(verdicts, ["pass", "block"]);
}

#[test]
fn a_bundle_holds_only_what_the_grant_and_the_gate_allow() {
    let machine = busy();
    let keyed = |name, capabilities: Value| {
        let added = machine.call(
            "person",
            "agent_add",
            json!({ "name": name, "capabilities": capabilities }),
        );
        let source = Source::BearerKey(added["key"].as_str().unwrap().to_owned());
        let machine = &machine;
        move |event| machine.send(&source, None, "publish_context_event", event).unwrap()
    };
    assert_eq!(slots(&keyed("ci", Value::Null)(json!({ "event": "work_opened" }))), ["warning"]);

    let narrow = keyed("bot", json!(["sharing"]));
    for event in [
        json!({ "event": "work_opened" }),
        json!({ "event": "file_in_focus", "path": "vendor/cart.rs" }),
    ] {
        assert_eq!(narrow(event)["decision"], "nothing_to_say");
    }
    let blocked = narrow(edit("vendor/cart.rs"));
    assert!(
        blocked["verdict"] == "block" && !blocked.to_string().contains("Never edit"),
        "{blocked}"
    );
}

#[test]
fn anothers_lease_warns_whoever_opens_or_would_change_the_file() {
    let machine = Machine::new();
    machine.call("claude", "punch_in", json!({ "resource": "tree://src", "reason": "Renaming" }));
    let [held, free] = ["src/cart.rs", "notes.md"].map(|path| publish(&machine, edit(path)));
    assert_eq!([&held["verdict"], &free["verdict"]], ["warn", "pass"]);
    let focus = publish(&machine, json!({ "event": "file_in_focus", "path": "src/cart.rs" }));
    assert!(slots(&focus) == ["warning"] && focus.to_string().contains("Renaming"), "{focus}");
}

fn from_hook(mut event: Value) -> Value {
    event["hook"] = json!({ "name": "codex", "conversation": "c1", "may_continue": true });
    event
}

#[test]
fn a_checkpoint_is_asked_for_again_only_after_15_minutes_and_a_change() {
    let mut machine = Machine::new();
    let project = machine.folder().join("project");
    let git = std::process::Command::new("git").arg("init").current_dir(&project).output();
    assert!(git.unwrap().status.success());
    for (seconds, contents, asks) in
        [(0, "a", true), (899, "b", false), (1, "b", false), (0, "c", true), (9000, "c", false)]
    {
        machine = machine.restart();
        machine.advance(seconds);
        std::fs::write(project.join("cart.rs"), contents).unwrap();
        let bundle = publish(&machine, from_hook(json!({ "event": "turn_ended" })));
        assert_eq!(bundle["decision"] == "intervene", asks, "{seconds} s, {contents}");
    }
}

#[test]
fn an_approval_that_a_check_used_does_not_wait_for_its_hook_for_ever() {
    let machine = busy();
    let request = json!({ "action_summary": "Patch", "tool_name": "Edit", "tool_parameters": { "file_path": "vendor/a.rs" } });
    for (seconds, verdict) in [(899, "pass"), (900, "block")] {
        let id = machine.call("codex", "approval_request", request.clone())["request_id"].take();
        machine.call(
            "person",
            "approval_decide",
            json!({ "request_id": id, "decision": "approve" }),
        );
        assert_eq!(publish(&machine, edit("vendor/a.rs"))["verdict"], "pass");
        machine.advance(seconds);
        assert_eq!(publish(&machine, from_hook(edit("vendor/a.rs")))["verdict"], verdict);
    }
}
