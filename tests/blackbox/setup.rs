//! `baton setup` and `baton doctor`, as commands. The edits themselves are tested beside their code.

use std::fs;

use crate::prelude::*;

const SETTINGS: &str = ".gemini/settings.json";
const MINE: &str = "{\n  // Mine\n  \"theme\": \"dark\"\n}\n";

fn home_with_gemini() -> Folder {
    let home = sandbox().home();
    home.write(SETTINGS, MINE);
    home
}

/// Runs `baton doctor`, and returns its exit status and its checks by name.
fn doctor(home: &Folder) -> (Option<i32>, Value) {
    let output = home.baton("doctor --json").output();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["ok"], output.status.success());
    let checks = report["checks"].as_array().unwrap().iter();
    (output.status.code(), checks.map(|check| (check.text("name"), check.clone())).collect())
}

#[track_caller]
fn assert_fails(home: &Folder, name: &str, detail: &str, fix: &str) {
    let (code, checks) = doctor(home);
    assert_eq!((code, checks[name].text("status")), (Some(1), "failed"), "{checks:#}");
    assert_has!(checks[name].text("detail"), detail);
    assert_has!(checks[name].text("fix"), fix);
}

#[test]
fn setup_changes_nothing_until_it_is_told_to() {
    let home = home_with_gemini();
    let plan = home.baton("setup gemini --dry-run").ok();
    assert_has!(plan, "+    \"baton\": {");
    assert_has!(plan, "baton sharing off");
    home.baton("setup gemini").stdin("y\n").refused().names("Nothing was changed").names("--yes");
    home.baton("setup gemini --yes")
        .env("CLAUDECODE", "1")
        .refused()
        .is("CAPABILITY_DENIED")
        .names("--as-person");
    assert_eq!(home.read(SETTINGS), MINE);

    assert_has!(home.baton("setup --yes").ok(), "Gemini CLI: connected");
    assert_has!(home.baton("setup gemini").ok(), "connected already");
    home.baton("setup --undo --yes").ok();
    assert_eq!(home.read(SETTINGS), MINE);
}

#[test]
fn someone_who_upgrades_is_told_what_would_be_read_before_it_is() {
    let home = home_with_gemini();
    home.baton("setup gemini --yes").ok();
    // Delete the record of consent, which release 0.1 did not write.
    fs::remove_file(home.sandbox.data().join("setup/session-folders.json")).unwrap();
    home.baton("stop").ok();
    let without_daemon = String::from_utf8(home.baton("status").output().stdout).unwrap();
    assert_has!(without_daemon, "Not running", "not read yet");
    assert_has!(home.sandbox.status()["warnings"], "not read yet", "baton setup gemini");
    let (_, checks) = doctor(&home);
    assert_eq!([&checks["daemon"]["status"], &checks["gemini"]["status"]], ["ok", "warning"]);
    assert_has!(checks["gemini"], "not read yet", "baton setup gemini");

    home.sandbox.configure("traces.enabled = false");
    assert_lacks!(home.sandbox.status()["warnings"], "not read yet");
    assert_eq!(doctor(&home).1["gemini"]["status"], "ok");
    home.sandbox.configure("traces.enabled = true");

    home.baton("setup gemini").refused().names("Nothing was changed");
    assert_has!(home.baton("setup gemini --dry-run").ok(), ".gemini/tmp", "never keeps reasoning");
    home.baton("setup gemini --yes").ok();
    assert_lacks!(home.sandbox.status()["warnings"], "not read yet");
    assert_eq!(doctor(&home).1["gemini"]["status"], "ok");
}

#[test]
fn doctor_finds_a_projects_rule_that_overrides_the_permission() {
    let repo = project();
    assert_has!(repo.baton("setup claude --dry-run").ok(), "mcp__baton");
    repo.baton("setup claude --yes").ok();
    assert_eq!(doctor(&repo).1["claude"]["status"], "ok");
    repo.write(".claude/settings.json", r#"{ "permissions": { "deny": ["mcp__baton"] } }"#);
    assert_has!(doctor(&repo).1["claude"].text("fix"), "`deny` rule `mcp__baton`");
}

#[test]
fn a_broken_file_fails_the_command_but_not_the_other_clients() {
    let home = home_with_gemini();
    home.write(".claude.json", "{ \"a\": \u{1b}[2J");
    let output = home.baton("setup --yes").output();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has!(printed, ".claude.json is not valid JSON");
    assert_has!(home.read(SETTINGS), "baton");
    assert_fails(&home, "claude", ".claude.json", "Correct it");
}

#[test]
fn setup_goes_by_the_callers_variables_and_not_the_daemons() {
    let home = sandbox().home();
    home.sandbox.status();
    let moved = home.folder("moved");
    let setup = home.baton("setup claude codex --yes");
    setup.env("CLAUDE_CONFIG_DIR", &moved.path).env("CODEX_HOME", &moved.path).ok();
    for file in [".claude.json", "settings.json", "config.toml", "hooks.json"] {
        assert_has!(moved.read(file), "baton");
    }
    assert!(!home.path.join(".claude.json").exists() && !home.path.join(".codex").exists());
}

#[test]
fn the_window_undoes_what_the_command_did_and_the_reverse() {
    let home = home_with_gemini();
    let gemini = json!({ "clients": ["gemini"] });
    home.baton("setup gemini --yes").ok();
    let listed = home.call("clients_list", json!({}));
    let state =
        listed["clients"].as_array().unwrap().iter().find(|it| it["id"] == "gemini").unwrap();
    assert_eq!([&state["connected"], &state["has_hooks"]], [true, true]);
    assert_eq!(home.call("clients_disconnect", gemini.clone())["clients"][0]["outcome"], "changed");
    assert_eq!(home.read(SETTINGS), MINE);

    home.call("clients_connect", gemini);
    home.baton("setup gemini --undo --yes").ok();
    assert_eq!(home.read(SETTINGS), MINE);
    home.refused("clients_connect", json!({ "clients": ["emacs"] })).is("INVALID_ARGUMENT");
}

#[test]
fn doctor_starts_what_is_registered_and_says_how_to_mend_it() {
    let home = home_with_gemini();
    assert_has!(doctor(&home).1["gemini"].text("fix"), "baton setup gemini");
    home.baton("setup gemini --yes").ok();
    let (code, checks) = doctor(&home);
    let statuses = ["daemon", "store", "keychain", "watcher", "gemini"]
        .map(|name| checks[name].text("status"));
    assert_eq!((code, statuses), (Some(0), ["ok", "ok", "warning", "ok", "ok"]), "{checks:#}");

    let connected = home.read(SETTINGS);
    for (from, to, detail) in [
        ("\"core\"", "\"cor\"", "invalid value"),
        ("/baton\"", "/gone/baton\"", "does not exist"),
        ("/data\"", "/other\"", "data folder"),
    ] {
        home.write(SETTINGS, connected.replace(from, to));
        assert_fails(&home, "gemini", detail, "baton setup gemini");
        home.baton("setup gemini --yes").ok();
        assert_eq!(home.read(SETTINGS), connected);
    }
}

#[test]
fn a_client_still_starts_baton_once_the_folder_that_set_it_up_is_gone() {
    let home = sandbox().home();
    let unpacked = home.folder("unpacked");
    let baton = unpacked.path.join("baton");
    home.run("cp", "").arg(home.sandbox.binary()).arg(&baton).ok();
    home.run(&baton, "setup claude --yes").env("TMPDIR", &unpacked.path).ok();
    fs::remove_dir_all(&unpacked.path).unwrap();

    let settings: Value = serde_json::from_str(&home.read(".claude.json")).unwrap();
    let server = &settings["mcpServers"]["baton"];
    let words = server.list("args").iter().map(|word| word.as_str().unwrap());
    let client = words.fold(home.run(server.text("command"), ""), Cmd::arg).mcp(Era::Handshake);
    client.checkpoint(json!({ "objective": "Add login" }));
    assert_lacks!(home.read(".claude/settings.json"), "unpacked");
}

#[test]
fn doctor_finds_a_locked_keychain() {
    let repo = project();
    let keychain = repo.sandbox.keychain();
    repo.baton("keys rotate").ok();
    assert_eq!(doctor(&repo).1["keychain"]["status"], "ok");
    keychain.lock();
    assert_fails(&repo, "keychain", "locked", "Unlock");
}

#[test]
fn doctor_works_when_the_daemon_cannot_start() {
    let home = home_with_gemini();
    home.baton("setup gemini --yes").ok();
    home.sandbox.status();
    stop_with_all_in_one_file(&home.sandbox);
    let database = home.sandbox.data().join("baton.db");

    fs::write(&database, "not a database ".repeat(1000)).unwrap();
    assert_fails(&home, "store", "damaged", "baton restore FILE --yes");
    fs::remove_file(&database).unwrap();
    assert_fails(&home, "store", "missing", "baton restore FILE --yes");
    home.sandbox.configure("port = 'x'");
    assert_fails(&home, "daemon", "config.toml", "");

    let (_, checks) = doctor(&home);
    assert_eq!([&checks["model"]["status"], &checks["gemini"]["status"]], ["skipped", "ok"]);
}
