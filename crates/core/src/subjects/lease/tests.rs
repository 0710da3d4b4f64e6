use baton_api::Code;
use baton_api::lease::LeasePolicy;
use serde_json::{Value, json};

use crate::kernel::Settings;
use crate::testing::Machine;

fn on(resource: &str) -> Value {
    json!({ "resource": resource })
}

#[test]
fn resources_overlap_on_whole_segments_however_they_are_spelt() {
    let machine = Machine::new();
    let project = machine.folder().join("project");
    std::fs::create_dir(project.join("src")).unwrap();
    let absolute = format!("file://{}/src/a.rs", project.display());
    for (held, asked, overlap) in [
        ("src", "src/new/a.rs", true),
        ("file://src/a.rs", "tree://.", true),
        ("./src/../src/a.rs", absolute.as_str(), true),
        ("planned/", "FILE://planned/a.rs", true),
        ("service://api", "service://api", true),
        ("tree://src", "src2/a.rs", false),
        ("src/a.rs", "src/a.rs.bak", false),
        ("tree://.", "service://api", false),
    ] {
        machine.call("claude", "punch_in", on(held));
        let is_held =
            |who| machine.call(who, "check_punchcard", on(asked))["held_by_other"].clone();
        assert_eq!([is_held("codex"), is_held("claude/2")], [overlap, false], "{held} {asked}");
        machine.call("claude", "punch_out", on(held));
        assert_eq!(is_held("codex"), false);
    }
}

#[test]
fn an_overlap_is_granted_and_named_unless_leases_are_enforced() {
    let machine = Machine::new();
    let reason = "Trying postgres://app:hunter2secret@db/shop";
    let claim = json!({ "resource": "tree://src", "holder_passport": "codex", "reason": reason });
    let first = machine.call("claude", "punch_in", claim);
    assert_eq!(first["punchcard"]["holder_passport"], "claude");
    let second = machine.call("codex", "punch_in", on("src/a.rs"));
    assert_eq!(second["overlaps"], json!([first["punchcard"]]));
    assert!(second.to_string().contains("Trying") && !second.to_string().contains("hunter2"));

    let leases = LeasePolicy { enforce: true };
    let machine = machine.restart_with(Settings { leases, ..Settings::default() });
    let error = machine.try_call("gemini", "punch_in", on("src/b.rs")).unwrap_err();
    assert!(error.code == Code::Conflict && error.cause.starts_with("claude holds"), "{error}");
    machine.advance(1800);
    assert_eq!(machine.call("gemini", "punch_in", on("src/b.rs"))["overlaps"], json!([]));
    assert_eq!(
        machine.call("gemini", "list_punchcards", json!({ "status": "expired" }))["count"],
        2
    );
}

#[test]
fn only_its_holder_renews_or_releases_a_lease_and_only_the_person_forces_it() {
    let machine = Machine::new();
    let id = machine.call("claude/1", "punch_in", on("a.rs"))["punchcard"]["id"].clone();
    machine.advance(1799);
    let renewed = machine.call("claude/2", "punch_in", on("a.rs"));
    assert_eq!((&renewed["reentrant"], &renewed["punchcard"]["id"]), (&json!(true), &id));
    machine.advance(1799);

    let force = |confirm| json!({ "punchcard_id": id, "confirm": confirm });
    let code = |who, operation, input| machine.try_call(who, operation, input).unwrap_err().code;
    let posing = json!({ "resource": "a.rs", "holder_passport": "claude" });
    assert_eq!(code("codex", "punch_out", posing), Code::NotFound);
    assert_eq!(code("codex", "force_release", force(true)), Code::CapabilityDenied);
    assert_eq!(code("person", "force_release", force(false)), Code::InvalidArgument);
    assert_eq!(machine.call("person", "force_release", force(true))["status"], "force_released");
    assert_eq!(machine.call("codex", "list_punchcards", json!({}))["count"], 0);
}

#[test]
fn bad_input_is_refused_by_name() {
    let machine = Machine::new();
    for (input, expected) in [
        (on("../outside"), "outside the project"),
        (on("ftp://a"), "unknown scheme"),
        (on("file://"), "names nothing"),
        (json!({ "resource": "a", "ttl_secs": 86_401 }), "`ttl_seconds`"),
        (json!({ "resource": "a", "expires_at_unix_ms": i64::MIN }), "`expires_at_unix_ms`"),
    ] {
        let error = machine.try_call("claude", "punch_in", input).unwrap_err();
        assert!(error.code == Code::InvalidArgument && error.cause.contains(expected), "{error}");
    }
}
