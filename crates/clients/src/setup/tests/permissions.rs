use super::*;
use crate::setup::receipt::{Receipt, Receipts};

const OPENCODE: &str = ".config/opencode/opencode.json";

#[test]
fn only_batons_tools_are_allowed_and_the_persons_rules_keep_their_force() {
    let person = Person::new();
    person.write(CLAUDE_HOOKS, r#"{"v": 1, "permissions": {"allow": ["Read"]}}"#);
    person.write(
        OPENCODE,
        r#"{"$schema": "x", "v": 1, "permission": {"*": "ask", "baton_artefact_put": "deny"}}"#,
    );
    let before = [CLAUDE_HOOKS, OPENCODE].map(|name| person.json(name));

    person.connect_all(&["claude", "codex", "opencode"], false);
    assert_eq!(
        person.json(CLAUDE_HOOKS)["permissions"],
        json!({ "allow": ["Read", "mcp__baton"] })
    );
    assert_eq!(
        person.json(OPENCODE)["permission"].to_string(),
        r#"{"*":"ask","baton_*":"allow","baton_artefact_put":"deny"}"#
    );
    assert!(person.read(CODEX).ends_with("default_tools_approval_mode = \"approve\"\n"));

    for (name, mut expected) in [CLAUDE_HOOKS, OPENCODE].into_iter().zip(before) {
        person.edit(name, "\"v\": 1", "\"v\": 2");
        expected["v"] = json!(2);
        person.disconnect(&[if name == OPENCODE { "opencode" } else { "claude" }]);
        assert_eq!(person.json(name), expected);
    }
}

#[test]
fn a_permission_that_the_person_gave_outlasts_undo() {
    let person = Person::new();
    let theirs = json!({ "permissions": { "allow": ["mcp__baton"] } });
    person.write(CLAUDE_HOOKS, theirs.to_string());
    person.connect("claude");
    person.write(CLAUDE_HOOKS, person.read(CLAUDE_HOOKS) + "\n");
    person.disconnect(&["claude"]);
    assert_eq!(person.json(CLAUDE_HOOKS), theirs);

    // Simulate a permission that the person added by hand, after an earlier set-up that added none.
    let earlier = Receipt { original: None, written: "{}".to_owned() };
    Receipts::new(&person.machine.data).keep(&person.path(CLAUDE_HOOKS), &earlier).unwrap();
    person.connect("claude");
    person.disconnect(&["claude"]);
    assert_eq!(person.json(CLAUDE_HOOKS), theirs);
}

#[test]
fn a_permission_that_is_missing_or_overridden_is_named() {
    let rule = "[[rule]]\nmcpName = 'baton'\ndecision = 'deny'\npriority = 500";
    let (allowed, approve) = ("\"allow\": [", "\"approve\"");
    for (client, name, from, to, said) in [
        ("claude", CLAUDE_HOOKS, "mcp__baton", "Read", Some("to allow Baton's tools")),
        ("claude", CLAUDE_HOOKS, allowed, r#""deny": ["mcp__*"], "allow": ["#, Some("`mcp__*`")),
        (
            "claude",
            CLAUDE_HOOKS,
            allowed,
            r#""deny": ["mcp__batonx", "Bash(*)"], "allow": ["#,
            None,
        ),
        (
            "claude",
            "shop/.claude/settings.local.json",
            "",
            r#"{"permissions": {"ask": ["mcp__baton__resume"]}}"#,
            Some("shop/"),
        ),
        ("codex", CODEX, "default_tools", "# default_tools", Some("to allow Baton's tools")),
        ("codex", CODEX, approve, "'prompt'", Some("`default_tools_approval_mode`")),
        (
            "codex",
            CODEX,
            approve,
            "'approve'\ntools.resume.approval_mode = 'prompt'",
            Some("`approval_mode`"),
        ),
        ("gemini", GEMINI, "\"trust\"", "\"other\"", Some("to allow Baton's tools")),
        ("gemini", GEMINI, "true", "false", Some("\"trust\": false")),
        ("gemini", ".gemini/policies/mine.toml", "", rule, Some("mine.toml")),
        ("gemini", ".gemini/policies/mine.toml", "", &rule.replace("500", "100"), None),
        ("gemini", ".gemini/policies/mine.toml", "", &rule.replace("baton", "db"), None),
        ("opencode", OPENCODE, "\"allow\"", r#""allow", "*": "ask""#, Some("`*`")),
        ("opencode", OPENCODE, "\"baton_*\"", r#""*": "ask", "baton_*""#, None),
        ("opencode", "shop/opencode.json", "", r#"{"permission": "deny"}"#, Some("shop/")),
        ("kilo", "shop/.kilo/kilo.jsonc", "", r#"{"permission": "deny"}"#, Some("shop/")),
        ("pi", ".pi/agent/mcp.json", "direct", "hidden", Some("`exposure`")),
        ("pi", ".pi/agent/settings.json", "", r#"{"extensions": ["-builtin:mcp"]}"#, Some("mcp`")),
        (
            "qwen",
            ".qwen/settings.json",
            "\"trust\": true",
            "\"trust\": false",
            Some("\"trust\": false"),
        ),
        (
            "qwen",
            "shop/.qwen/settings.json",
            "",
            r#"{"permissions": {"deny": ["mcp__baton"]}}"#,
            Some("`deny`"),
        ),
    ] {
        let mut person = Person::new();
        person.machine.project = Some(person.path("shop"));
        person.connect(client);
        match from {
            "" => person.write(name, to),
            _ => person.edit(name, from, to),
        }
        let ClientState { next_steps: mut steps, hook_obstacles, .. } = person.state(client);
        steps.retain(|step| !hook_obstacles.contains(step));
        match said {
            Some(said) => assert!(steps.len() == 1 && steps[0].contains(said), "{to}: {steps:?}"),
            None => assert!(steps.is_empty(), "{to}: {steps:?}"),
        }
    }
}

#[test]
fn kilo_is_not_led_to_allow_every_command() {
    const MARKER: &str = ".config/kilo/.bash-permission-migrated";
    const CONFIG: &str = ".config/kilo/kilo.json";
    let new_to_kilo = Person::new();
    new_to_kilo.connect("kilo");
    assert!(new_to_kilo.path(MARKER).exists());
    new_to_kilo.edit(CONFIG, "\"mcp\"", "\"model\": \"a/b\", \"mcp\"");
    new_to_kilo.disconnect(&["kilo"]);
    assert!(new_to_kilo.path(MARKER).exists());

    // Whether to migrate settings of the person's own is for Kilo to decide.
    let upgrading = Person::new();
    upgrading.write(CONFIG, r#"{ "model": "a/b" }"#);
    upgrading.connect("kilo");
    assert!(!upgrading.path(MARKER).exists());
}
