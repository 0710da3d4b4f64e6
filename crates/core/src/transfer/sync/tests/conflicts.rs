use super::*;

/// Syncs both machines, asserts that each has the same single review item of this kind, and returns
/// the item.
#[track_caller]
fn shared_item(a: &Machine, b: &Machine, kind: &str) -> Value {
    exchange(&[a, b]);
    let item = a.only_review(kind);
    assert_eq!(b.only_review(kind)["review_id"], item["review_id"]);
    item
}

#[track_caller]
fn assert_settled(a: &Machine, b: &Machine) {
    exchange(&[a, b]);
    assert_eq!((a.reviews(), b.reviews()), (vec![], vec![]));
    assert_eq!(a.digest(), b.digest());
}

#[test]
fn edits_apart_both_stay_despite_a_wrong_clock_and_opposite_decisions_lose_neither() {
    let (_remote, [a, b]) = paired_devices();
    a.state("port", "8080");
    exchange(&[&a, &b]);
    b.advance(-400 * 24 * 3600);
    a.state("port", "8081");
    b.state("port", "9090");
    let item = shared_item(&a, &b, "contradiction");
    a.keep(&item, "8081");
    b.keep(&item, "9090");
    let again = shared_item(&a, &b, "contradiction");
    assert_eq!(b.values(), ["8081", "9090"]);
    b.keep(&again, "8081");
    assert_settled(&a, &b);
    assert_eq!((a.values(), b.values()), (vec!["8081".to_owned()], vec!["8081".to_owned()]));
}

#[test]
fn an_edit_against_a_delete_can_go_either_way() {
    let (_remote, [a, b]) = paired_devices();
    let fact_id = a.state("port", "8080");
    exchange(&[&a, &b]);
    a.call("claude", "delete_fact", json!({ "fact_id": fact_id }));
    b.state("port", "9090");
    b.state("port", "9091");
    let item = shared_item(&a, &b, "edit_against_delete");
    a.keep(&item, "Deleted");
    assert_settled(&a, &b);
    assert!(b.values().is_empty());

    b.call("person", "review_undo", json!({ "review_id": item["review_id"] }));
    a.keep(&shared_item(&a, &b, "edit_against_delete"), "9091");
    assert_settled(&a, &b);
    assert_eq!(b.values(), ["9091"]);
}

#[test]
fn a_session_saved_on_one_device_and_deleted_on_another_is_reviewed() {
    let (_remote, [a, b]) = paired_devices();
    let name = json!({ "session_id": "s" });
    a.call("claude", "save_session", json!({ "session_id": "s", "state": "first" }));
    exchange(&[&a, &b]);
    a.call("claude", "delete_session", name.clone());
    b.call("claude", "save_session", json!({ "session_id": "s", "state": "second" }));
    let item = shared_item(&a, &b, "session_fork");
    b.keep(&item, "Deleted");
    assert_settled(&a, &b);
    assert!(a.try_call("claude", "get_session", name.clone()).is_err());

    a.call("person", "review_undo", json!({ "review_id": item["review_id"] }));
    a.keep(&shared_item(&a, &b, "session_fork"), "second");
    assert_settled(&a, &b);
    let session = b.call("claude", "get_session", name);
    assert_eq!((&session["state"], &session["contested"]), (&json!("second"), &Value::Null));
}

#[test]
fn work_continued_apart_is_a_fork_which_both_may_settle_alike() {
    let (_remote, [a, b]) = paired_devices();
    let work = &a.globally(
        "claude",
        "session_checkpoint",
        json!({ "session_id": "s", "token_budget": 500, "objective": "Ship" }),
    )["work_id"];
    exchange(&[&a, &b]);
    for (machine, step) in [(&a, "Write tests"), (&b, "Write docs")] {
        machine.globally(
            "claude",
            "session_checkpoint",
            json!({ "session_id": "s", "token_budget": 500, "work_id": work, "next_action": step }),
        );
    }
    let item = shared_item(&a, &b, "fork");
    a.keep(&item, "docs");
    b.keep(&item, "docs");
    assert_settled(&a, &b);
}

#[test]
fn a_handoff_is_accepted_on_another_device_and_twice_if_they_are_apart() {
    let (_remote, [a, b]) = paired_devices();
    a.globally("claude", "save_session", json!({ "session_id": "s", "state": "notes" }));
    let made = a.globally("claude", "create_handoff", json!({ "session_id": "s" }));
    exchange(&[&a, &b]);
    for (machine, agent) in [(&a, "codex"), (&b, "gemini")] {
        let accepted =
            machine.call(agent, "accept_handoff", json!({ "handoff_id": made["handoff_id"] }));
        assert_eq!(accepted["state"], "notes");
    }
    a.keep(&shared_item(&a, &b, "accepted_twice"), "on d1");
    assert_settled(&a, &b);
}

#[test]
fn erasing_a_session_takes_the_copies_that_another_device_made_meanwhile() {
    let (_remote, [a, b]) = paired_devices();
    let name = json!({ "session_id": "s" });
    a.globally("claude", "save_session", json!({ "session_id": "s", "state": "zanzibar" }));
    let made = a.globally("claude", "create_handoff", name.clone());
    exchange(&[&a, &b]);

    a.call("person", "erase", json!({ "id": "s" }));
    b.call("codex", "accept_handoff", json!({ "handoff_id": made["handoff_id"] }));
    b.globally("claude", "save_session", json!({ "session_id": "s", "state": "zanzibar again" }));
    b.globally("claude", "create_handoff", name);
    exchange(&[&a, &b]);
    for machine in [&a, &b] {
        let path = machine.folder().join("export");
        machine.call("person", "export", json!({ "path": path }));
        assert!(!std::fs::read_to_string(path).unwrap().contains("zanzibar"));
    }
    assert_eq!(a.digest(), b.digest());
}

#[test]
fn values_under_one_key_contradict_only_once_their_workspaces_are_one_project() {
    let machine = Machine::new();
    let other = machine.folder().join("other");
    std::fs::create_dir(&other).unwrap();
    for (workspace, value) in [(&machine.folder().join("project"), "8080"), (&other, "9090")] {
        let fact =
            json!({ "entity": "api", "key": "port", "value": value, "workspace": workspace });
        machine.call("claude", "store_fact", fact);
    }
    assert!(machine.reviews().is_empty());
    machine.call("person", "workspace_link", json!({ "other": other }));
    machine.only_review("contradiction");
}
