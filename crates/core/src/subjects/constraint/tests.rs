use baton_api::Code;
use serde_json::{Value, json};

use crate::testing::Machine;

const RULE: &str = "Never delete production data";
const BREACH: &str = "drop the live table";

fn declare(
    machine: &Machine,
    who: &str,
    assertion: &str,
    severity: &str,
) -> baton_api::Result<Value> {
    let input =
        json!({ "constraint_type": "policy", "assertion": assertion, "severity": severity });
    machine.try_call(who, "declare_constraint", input)
}

fn set(machine: &Machine, who: &str, rule: &Value, status: &str) -> baton_api::Result<Value> {
    let input = json!({ "constraint_id": rule["constraint_id"], "status": status });
    machine.try_call(who, "set_constraint_status", input)
}

fn check(machine: &Machine, action: &str) -> Value {
    machine.call(
        "codex",
        "check_constraints",
        json!({ "action_description": action, "tenant_id": "local" }),
    )
}

fn verdict(machine: &Machine) -> Value {
    check(machine, BREACH)["verdict"].take()
}

#[track_caller]
fn assert_denied(outcome: baton_api::Result<Value>) {
    assert_eq!(outcome.unwrap_err().code, Code::CapabilityDenied);
}

#[test]
fn severity_gives_the_verdict_and_declaring_again_revises_ones_own_rule() {
    let machine = Machine::new();
    for (severity, verdict) in
        [("critical", "block"), ("high", "warn"), ("medium", "pass"), ("low", "pass")]
    {
        assert_eq!(declare(&machine, "claude", RULE, severity).unwrap()["understood"], true);
        let checked = check(&machine, BREACH);
        assert_eq!(
            [&checked["verdict"], &checked["matched"], &checked["total"]],
            [&json!(verdict), &json!(1), &json!(1)]
        );
    }
    assert_eq!(check(&machine, "count rows in the live table")["matched"], 0);
    assert_eq!(machine.call("person", "rebuild", json!({}))["changed"], false);
}

#[test]
fn what_is_not_understood_says_so_and_passes() {
    let machine = Machine::new();
    let vague = declare(&machine, "claude", "Be tasteful", "critical").unwrap();
    assert!(
        vague["understood"] == false
            && vague["notices"][0].as_str().unwrap().contains("not understood")
    );
    let checked = check(&machine, "frobnicate --tasteful");
    assert_eq!([&checked["verdict"], &checked["understood"]], [&json!("pass"), &json!(false)]);
    assert_eq!(checked["related"][0]["constraint_id"], vague["constraint_id"]);

    for (operation, input) in [
        ("declare_constraint", json!({ "constraint_type": "shell_pattern", "assertion": "rm (" })),
        ("declare_constraint", json!({ "assertion": " " })),
        ("check_constraints", json!({})),
    ] {
        assert_eq!(
            machine.try_call("claude", operation, input).unwrap_err().code,
            Code::InvalidArgument
        );
    }
}

#[test]
fn no_agent_weakens_anothers_rule() {
    for author in ["person", "claude"] {
        let machine = Machine::new();
        let rule = declare(&machine, author, RULE, "critical").unwrap();
        assert_denied(set(&machine, "codex", &rule, "suspended"));
        let duplicate = declare(&machine, "codex", RULE, "low").unwrap();
        set(&machine, "codex", &duplicate, "suspended").unwrap();
        assert_eq!(verdict(&machine), "block");
        set(&machine, author, &rule, "suspended").unwrap();
        assert_eq!(verdict(&machine), "pass");
    }
}

#[test]
fn an_author_cannot_override_the_status_that_the_person_set() {
    let machine = Machine::new();
    let rule = declare(&machine, "claude", RULE, "critical").unwrap();
    set(&machine, "person", &rule, "suspended").unwrap();
    assert_denied(set(&machine, "claude", &rule, "active"));
    assert_denied(declare(&machine, "claude", RULE, "critical"));
    assert_denied(declare(&machine, "codex", "never delete  production data.", "critical"));
    assert_eq!(verdict(&machine), "pass");

    set(&machine, "person", &rule, "active").unwrap();
    let machine = machine.restart();
    assert_denied(set(&machine, "claude", &rule, "suspended"));
    assert_denied(declare(&machine, "claude", RULE, "low"));
    assert_eq!(verdict(&machine), "block");
}

#[test]
fn rules_hold_in_their_workspace_or_everywhere_until_erased() {
    let machine = Machine::new();
    let local = declare(&machine, "claude", RULE, "critical").unwrap();
    machine.call(
        "claude",
        "declare_constraint",
        json!({ "assertion": RULE, "severity": "high", "workspace": "global" }),
    );
    let other = machine.folder().join("other");
    std::fs::create_dir(&other).unwrap();
    let elsewhere = machine.call(
        "claude",
        "check_constraints",
        json!({ "action_description": BREACH, "workspace": other }),
    );
    assert_eq!([&elsewhere["verdict"], &verdict(&machine)], ["warn", "block"]);

    let first = machine.call("codex", "get_constraints", json!({ "limit": 1 }));
    let rest = machine.call("codex", "get_constraints", json!({ "cursor": first["next_cursor"] }));
    assert_eq!(
        [&first["constraints"][0]["global"], &rest["constraints"][0]["global"]],
        [false, true]
    );

    machine.call("person", "erase", json!({ "id": local["constraint_id"] }));
    assert_eq!(verdict(&machine), "warn");
}

#[test]
fn the_persons_programs_are_used_at_once_and_a_bad_file_is_named() {
    let machine = Machine::new();
    declare(&machine, "person", RULE, "critical").unwrap();
    let write = |text| std::fs::write(machine.folder().join("data/programs.toml"), text).unwrap();
    let run = || {
        let input = json!({ "tool_name": "Bash", "tool_parameters": { "command": "shopctl zap" } });
        machine.call("codex", "check_constraints", input)["verdict"].take()
    };
    assert_eq!(run(), "pass");
    write("\u{feff}[shopctl.when]\r\nzap = \"delete database production\"\r\n");
    assert_eq!(run(), "block");

    write("[shopctl]\nwen = 1\n");
    let checked = check(&machine, BREACH);
    let notice = checked["notice"].as_str().unwrap();
    assert!(notice.contains("programs.toml") && notice.contains("line 2"), "{notice}");
    assert_eq!(checked["verdict"], "block");
}

#[test]
fn another_agents_secret_is_masked() {
    let machine = Machine::new();
    let password = "Zk9vQ2x7Lm4TpW8r";
    let rule = format!("Never delete data in postgres://app:{password}@prod.internal/shop");
    assert!(declare(&machine, "claude", &rule, "critical").unwrap().to_string().contains(password));
    for reply in [
        machine.call("codex", "get_constraints", json!({})),
        check(&machine, "frobnicate shop postgres"),
    ] {
        let reply = reply.to_string().to_lowercase();
        assert!(reply.contains("[secret:") && !reply.contains(&password.to_lowercase()), "{reply}");
    }
}

#[test]
fn enriching_says_what_would_be_done_and_to_what() {
    let enrich = |command| {
        let input = json!({ "tool_name": "Bash", "tool_parameters": { "command": command } });
        Machine::new().call("claude", "enrich_action", input)
    };
    let removal = enrich("rm -rf build");
    assert_eq!(removal["affected_resources"], json!([{ "id": "build", "resource_type": "file" }]));
    assert_eq!(removal["consequence_metadata"]["reversibility"], "irreversible");
    assert_eq!(enrich("cat notes.txt")["consequence_metadata"]["reversibility"], "reversible");
}
