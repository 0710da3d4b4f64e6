//! The clients' own ways of switching hooks off.

use super::*;

fn in_project(client: &'static str) -> Person {
    let mut person = Person::new();
    person.machine.project = Some(person.path("shop"));
    let trusted = json!({ person.path("shop").to_str().unwrap(): "TRUST_FOLDER" });
    person.write(".gemini/trustedFolders.json", trusted.to_string());
    person.connect(client);
    person
}

/// Asserts that `change` makes both set-up and the client's state name `cause`.
#[track_caller]
fn assert_reported(client: &'static str, cause: &str, change: impl FnOnce(&mut Person)) {
    let mut person = in_project(client);
    assert!(!person.state(client).hook_obstacles.concat().contains(cause), "{cause}");
    change(&mut person);
    for said in [person.state(client).hook_obstacles, person.connect(client).next_steps] {
        assert!(said.concat().contains(cause), "{cause} in {said:?}");
    }
}

#[test]
fn a_setting_in_any_file_that_the_client_reads_is_reported() {
    let (claude, codex) = (r#"{"disableAllHooks": true}"#, "[features]\nhooks = false\n");
    let gemini = r#"{"hooksConfig": {"enabled": false}}"#;
    for (client, file, text) in [
        ("claude", "shop/.claude/settings.json", claude),
        ("claude", "shop/.claude/settings.local.json", claude),
        ("claude", "shop/.claude/settings.json", r#"{"env": {"CLAUDE_CODE_SIMPLE": "1"}}"#),
        ("codex", "shop/.codex/config.toml", codex),
        ("codex", ".codex/quiet.config.toml", "features.codex_hooks = false"),
        ("gemini", "shop/.gemini/settings.json", gemini),
        ("pi", ".pi/agent/settings.json", r#"{"extensions": ["-extensions/baton.js"]}"#),
        ("pi", ".pi/agent/settings.json", r#"{"extensions": ["!*.js"]}"#),
        ("qwen", "shop/.qwen/settings.json", claude),
        ("vscode", "shop/.vscode/settings.json", r#"{"chat.useHooks": false,}"#),
    ] {
        assert_reported(client, &format!("{file} keeps"), |person| person.write(file, text));
    }
    assert_reported("codex", "`features.hooks`", |it| it.write(CODEX, it.read(CODEX) + codex));
    assert_reported("cline", "`disabledPlugins`", |person| {
        let settings = json!({ "disabledPlugins": [person.path(".cline/plugins/baton.js")] });
        person.write(".cline/data/settings/global-settings.json", settings.to_string());
    });
}

#[test]
fn a_project_that_the_client_knows_is_checked_from_anywhere() {
    assert_reported("claude", "other/.claude/settings.json", |person| {
        let projects = json!({ person.path("other").to_str().unwrap(): {} });
        person.edit(".claude.json", "{", &format!("{{\"projects\": {projects},"));
        person.write("other/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    });
}

#[test]
fn a_switch_that_is_overridden_is_not_reported() {
    let person = in_project("claude");
    person.write("shop/.claude/settings.json", r#"{"disableAllHooks": true}"#);
    person.write("shop/.claude/settings.local.json", r#"{"disableAllHooks": false}"#);
    assert_eq!(person.state("claude").next_steps, [""; 0]);
}

#[test]
fn a_variable_is_reported() {
    for (client, name) in [
        ("kilo", "KILO_PURE"),
        ("qwen", "QWEN_CODE_SAFE_MODE"),
        ("claude", "CLAUDE_CODE_SAFE_MODE"),
        ("gemini", "GEMINI_RESTRICTED_MODE"),
        ("opencode", "OPENCODE_PURE"),
    ] {
        assert_reported(client, name, |it| {
            drop(it.machine.variables.insert(name.into(), "true".into()))
        });
    }
}

#[test]
fn an_edit_of_the_hook_or_its_file_is_reported() {
    const HOOKS: &str = ".codex/hooks.json";
    for (client, file, from, to, cause) in [
        (
            "claude",
            CLAUDE_HOOKS,
            "\"hooks\": [",
            "\"matcher\": \"resume\", \"hooks\": [",
            "`resume`",
        ),
        ("claude", CLAUDE_HOOKS, "pre-tool\"", "pre-tool\", \"if\": \"Bash(git *)\"", "`if`"),
        ("claude", CLAUDE_HOOKS, "pre-tool\"", "pre-tool\", \"async\": true", "`async`"),
        ("gemini", GEMINI, "10000", "10", "less than a second"),
        ("gemini", GEMINI, "\"type\": \"command\",", "", "type `command`"),
        ("codex", HOOKS, "{", "\u{feff}{", "byte order mark"),
        ("codex", HOOKS, "{", "{\"version\": 1,", "`version`"),
        (
            "codex",
            HOOKS,
            "\"Stop\": [",
            "\"Stop\": [{\"hooks\": [{\"command\": \"a\"}]},",
            "on Stop with no",
        ),
    ] {
        assert_reported(client, cause, |person| person.edit(file, from, to));
    }
}

#[test]
fn gemini_is_reported_for_a_disabled_hook_and_an_untrusted_folder() {
    assert_reported("gemini", "hook on BeforeTool", |person| {
        let line = person.json(GEMINI)["hooks"]["BeforeTool"][0]["hooks"][0]["command"].clone();
        person.write(
            "shop/.gemini/settings.json",
            json!({ "hooksConfig": { "disabled": [line] } }).to_string(),
        );
    });
    assert_reported("gemini", "no hook there", |it| it.write(".gemini/trustedFolders.json", "{}"));
    assert_reported("gemini", "no hook there", |person| {
        let [home, shop] = ["", "shop"].map(|name| person.path(name).display().to_string());
        let decisions = json!({ home: "TRUST_FOLDER", shop: "DO_NOT_TRUST" });
        person.write(".gemini/trustedFolders.json", decisions.to_string());
    });
}
