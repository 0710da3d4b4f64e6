use baton_api::Code;
use baton_log::Id;
use serde_json::{Value, json};

use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::workspace::Place;
use crate::testing::Machine;

const PUSH: &str = "git push --force origin main";

/// A test machine with a rule that blocks every `git push`.
fn guarded() -> Machine {
    let machine = Machine::new();
    let rule = json!({ "constraint_type": "shell_pattern", "assertion": "git push", "severity": "critical" });
    machine.call("person", "declare_constraint", rule);
    machine
}

fn ask(machine: &Machine, who: &str, command: &str) -> Value {
    let request = json!({ "action_summary": "Tidy up", "risk_tier": "low", "scope": "git", "token_budget": 500,
                          "payload": { "command": command } });
    machine.call(who, "approval_request", request)
}

fn decide(machine: &Machine, request: &Value, decision: &str) -> Value {
    let input = json!({ "request_id": request["request_id"], "decision": decision, "reviewer_notes": "Just once" });
    machine.call("person", "approval_decide", input)
}

fn status(machine: &Machine, request: &Value) -> Value {
    machine.call("claude", "approval_status", json!({ "request_id": request["request_id"] }))["status"].take()
}

fn check(machine: &Machine, who: &str, command: &str) -> Value {
    let action = json!({ "tool_name": "Bash", "tool_parameters": { "command": command } });
    machine.call(who, "check_constraints", action)["verdict"].take()
}

fn undo(machine: &Machine, request: &Value) -> baton_api::Result<Value> {
    machine.try_call("person", "review_undo", json!({ "review_id": request["review_id"] }))
}

#[test]
fn an_approval_covers_one_exact_action_of_one_agent_once_and_outlives_a_restart() {
    let machine = guarded();
    let request = ask(&machine, "claude", PUSH);
    assert_eq!(ask(&machine, "claude", PUSH)["request_id"], request["request_id"]);
    assert_eq!(check(&machine, "claude", PUSH), "block");
    assert_eq!(decide(&machine, &request, "approve")["reviewer_notes"], "Just once");

    let machine = machine.restart();
    assert_eq!(check(&machine, "codex", PUSH), "block");
    assert_eq!(check(&machine, "claude", &format!("{PUSH} && git push --mirror")), "block");
    assert_eq!(status(&machine, &request), "approved");
    assert_eq!(
        [check(&machine, "claude", PUSH), check(&machine, "claude", PUSH)],
        ["pass", "block"]
    );
    assert_eq!(status(&machine, &request), "used");
    assert_eq!(undo(&machine, &request).unwrap_err().code, Code::Conflict);
    assert_eq!(machine.call("person", "rebuild", json!({}))["changed"], false);
}

#[test]
fn an_approval_stays_in_its_workspace_and_is_not_spent_on_what_passes_anyway() {
    let machine = Machine::new();
    let request = ask(&machine, "claude", PUSH);
    decide(&machine, &request, "approve");
    assert_eq!(check(&machine, "claude", PUSH), "pass");

    let rule = json!({ "constraint_type": "shell_pattern", "assertion": "push", "severity": "high", "workspace": "global" });
    machine.call("person", "declare_constraint", rule);
    let other = machine.folder().join("other");
    std::fs::create_dir(&other).unwrap();
    let elsewhere =
        json!({ "tool_name": "Bash", "tool_parameters": { "command": PUSH }, "workspace": other });
    assert_eq!(machine.call("claude", "check_constraints", elsewhere)["verdict"], "warn");
    assert_eq!(status(&machine, &request), "approved");
}

#[test]
fn of_many_checks_at_once_one_passes() {
    let machine = guarded();
    decide(&machine, &ask(&machine, "claude", PUSH), "approve");
    let passes = std::thread::scope(|scope| {
        let checks = [(); 8].map(|()| scope.spawn(|| check(&machine, "claude", PUSH)));
        checks
            .map(|check| check.join().unwrap())
            .iter()
            .filter(|verdict| *verdict == "pass")
            .count()
    });
    assert_eq!(passes, 1);
}

#[test]
fn the_person_is_shown_the_exact_action_and_no_agent_decides_or_reads_anothers() {
    let machine = guarded();
    let input = json!({ "action_summary": "Harmless\nAction: ls", "payload": { "command": format!("ls\n{PUSH}") } });
    let request = machine.call("claude", "approval_request", input);
    let item = machine.call("person", "review_list", json!({}))["items"][0].take();
    assert_eq!((&item["kind"], &item["review_id"]), (&json!("approval"), &request["review_id"]));
    let text = item["sides"][0]["text"].as_str().unwrap();
    let folder = request["folder"].as_str().unwrap();
    let start =
        format!("Action: ls\nAction: {PUSH}\nFolder: {folder}\nSummary: Harmless Action: ls\n");
    assert!(text.starts_with(&start) && folder.ends_with("project"), "{text}");

    let id = &request["request_id"];
    for (who, operation, input) in [
        (
            "claude",
            "approval_decide",
            json!({ "request_id": id, "decision": "approve", "reviewer_tier": "operator" }),
        ),
        ("codex", "approval_status", json!({ "request_id": id })),
    ] {
        assert_eq!(
            machine.try_call(who, operation, input).unwrap_err().code,
            Code::CapabilityDenied
        );
    }
}

#[test]
fn a_decision_is_made_once_can_be_undone_and_expires() {
    let machine = guarded();
    let request = ask(&machine, "claude", PUSH);
    let approve = || {
        let input = json!({ "request_id": request["request_id"], "decision": "approve" });
        machine.try_call("person", "approval_decide", input)
    };
    assert_eq!(decide(&machine, &request, "reject")["status"], "rejected");
    assert_eq!(approve().unwrap_err().code, Code::Conflict);
    undo(&machine, &request).unwrap();
    machine.call(
        "person",
        "review_resolve",
        json!({ "review_id": request["review_id"], "action": "dismiss" }),
    );
    assert_eq!(status(&machine, &request), "dismissed");
    undo(&machine, &request).unwrap();
    approve().unwrap();
    undo(&machine, &request).unwrap();
    assert_eq!([status(&machine, &request), check(&machine, "claude", PUSH)], ["pending", "block"]);

    approve().unwrap();
    machine.advance(24 * 60 * 60);
    assert_eq!([status(&machine, &request), check(&machine, "claude", PUSH)], ["expired", "block"]);
    assert_eq!(approve().unwrap_err().code, Code::Expired);
}

#[test]
fn a_tool_call_is_the_same_action_in_any_order_of_its_parameters() {
    let machine = Machine::new();
    let ask = |parameters| {
        let input = json!({ "action_summary": "Edit", "tool_name": "editor", "tool_parameters": parameters });
        machine.call("claude", "approval_request", input)["request_id"].take()
    };
    let first = ask(json!({ "command": "create", "path": "a" }));
    assert_eq!(first, ask(json!({ "path": "a", "command": "create" })));
    assert_ne!(first, ask(json!({ "command": "create", "path": "b" })));
}

#[test]
fn a_wait_ends_with_the_answer_or_when_the_daemon_stops() {
    let machine = guarded();
    let wait = |request: &Value| {
        let input = json!({ "request_id": request["request_id"], "wait_seconds": 50 });
        machine.call("claude", "approval_status", input)["status"].take()
    };
    let (answered, unanswered) =
        (ask(&machine, "claude", PUSH), ask(&machine, "claude", "git push"));
    std::thread::scope(|scope| {
        let waits = [&answered, &unanswered].map(|request| scope.spawn(|| wait(request)));
        let [first, second] = waits;
        decide(&machine, &answered, "approve");
        assert_eq!(first.join().unwrap(), "approved");
        machine.core.end_waits();
        assert_eq!(second.join().unwrap(), "pending");
    });
}

#[test]
fn a_request_is_listed_with_the_work_that_waits_until_it_is_decided() {
    let machine = guarded();
    let pending = |who| {
        machine.call(who, "list_work", json!({ "state": "pending_approval" }))["pending_approvals"]
            .take()
    };
    let request = ask(&machine, "claude", PUSH);
    assert_eq!([pending("claude"), pending("codex")], [json!([request["request_id"]]), json!([])]);
    decide(&machine, &request, "approve");
    assert_eq!(pending("claude"), json!([]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_wait_sleeps_also_after_a_change_that_made_no_entry() {
    // The CPU time (user and system) that this thread has used, in hundredths of a second.
    let ticks = || -> u64 {
        let stat = std::fs::read_to_string("/proc/thread-self/stat").unwrap();
        let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
        fields.skip(11).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
    };
    let machine = guarded();
    let request = ask(&machine, "claude", PUSH);
    machine.core.signal_change();
    let before = ticks();
    let input = json!({ "request_id": request["request_id"], "wait_seconds": 1 });
    assert_eq!(machine.call("claude", "approval_status", input)["status"], "pending");
    assert!(ticks() - before < 25);
}

#[test]
fn a_request_that_was_stored_without_a_folder_holds_in_the_root_alone() {
    let machine = guarded();
    let asked = ask(&machine, "claude", PUSH);
    let call = machine.core.own_call("verify").unwrap();
    let request =
        call.read(|db| super::TrackedRequest::require(db, asked["request_id"].as_str().unwrap()));
    let request = request.unwrap().request;
    let as_released = super::Request { folder: None, ..request.record };
    let revision = Revision::of(Id::random()).within(request.header.workspace);
    let id = super::ApprovalId(revision.subject).show();
    let call = call.for_agent("claude", Place::global()).unwrap();
    call.write_aside(move |tx| tx.append(revision, &as_released)).unwrap();
    decide(&machine, &json!({ "request_id": id }), "approve");

    let in_src = json!({ "tool_name": "Bash", "tool_parameters": { "command": PUSH }, "working_directory": "src" });
    assert_eq!(machine.call("claude", "check_constraints", in_src)["verdict"], "block");
    assert_eq!(check(&machine, "claude", PUSH), "pass");
}
