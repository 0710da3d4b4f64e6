//! Whatever goes wrong, a hook exits with 0, does not block the agent, and reports the failure in `baton status`.

use super::*;

#[track_caller]
fn assert_outage(sandbox: &Sandbox, hook: Cmd, cause: &str) -> String {
    let printed = hook.ok();
    assert_lacks!(printed, "permissionDecision");
    let status = sandbox.baton("status").output().stdout;
    assert_has!(String::from_utf8_lossy(&status), "Hook outage", cause);
    printed
}

/// Runs a hook until it has recorded a timeout. It has only a moment to do so, and on a busy machine may need several
/// tries.
#[track_caller]
fn time_out(sandbox: &Sandbox, hook: impl Fn() -> Cmd) {
    let outages = || std::fs::read(sandbox.data().join("hook-outages.jsonl")).ok();
    let before = outages().unwrap_or_default();
    eventually("the outage is noted", || {
        assert_lacks!(hook().ok(), "permissionDecision");
        outages().is_some_and(|now| now != before)
    });
}

#[test]
fn a_wrong_command_line_is_no_denial() {
    let sandbox = sandbox();
    for (words, cause) in [
        ("hook", "required"),
        ("hook emacs start", "emacs"),
        ("hook claude pre_tool", "pre_tool"),
        ("--wat hook claude stop", "--wat"),
    ] {
        assert_eq!(assert_outage(&sandbox, sandbox.baton(words), cause), "");
    }
    let mistyped = sandbox.baton("hook claude pre-tool --wat");
    assert_has!(assert_outage(&sandbox, mistyped, "--wat"), "systemMessage", "No rule is checked");
    assert_eq!(sandbox.baton("status hook").output().status.code(), Some(2));
    assert_has!(sandbox.status()["warnings"], "5 call(s)");
}

#[test]
fn a_bad_payload_is_named_and_not_quoted() {
    let sandbox = sandbox();
    let huge = format!(r#"{{"tool_input":"{}"}}"#, "x".repeat(25 << 20));
    for (payload, cause) in [
        (&b""[..], "EOF"),
        (b"\xff\xfd{\0", "expected value"),
        (b"\xff\xfe[\0]\0", "not an object"),
        (b"\"hunter2\"", "not an object"),
        (b"{\"tool_name\":7}", "names no tool"),
        (("[".repeat(100_000) + &"]".repeat(100_000)).as_bytes(), "JSON depth"),
        (huge.as_bytes(), "TOO_LARGE"),
    ] {
        let hook = sandbox.baton("hook claude pre-tool --timeout 100000").stdin(payload);
        assert_has!(assert_outage(&sandbox, hook, cause), "systemMessage", cause);
    }
    assert_eq!(sandbox.home().folder("../data").files_holding("hunter2").len(), 0);
}

#[test]
fn input_that_is_left_open_holds_nothing_up() {
    let repo = project();
    repo.run("mkfifo", "pipe").ok();
    let hook = |payload: &str, options| {
        let script =
            format!(r#"exec 3<>pipe; printf %s "$1" >&3; "$0" hook codex pre-tool {options} <&3"#);
        repo.run("sh", "-c").arg(script).arg(repo.sandbox.binary()).arg(payload)
    };
    let whole = json!({ "tool_name": "Bash", "tool_input": { "command": "baton erase f_1" } });
    assert_has!(hook(&format!("\u{feff}{whole}"), "--timeout 100000").ok(), "deny");
    time_out(&repo.sandbox, || hook("{\"tool_", ""));
    assert_has!(repo.sandbox.status()["warnings"], "Hook outage", "took too long");
}

#[test]
fn a_daemon_that_hangs_or_cannot_start_lets_the_agent_go_on() {
    let sandbox = sandbox();
    let daemon = sandbox.baton("serve").serving();
    let pid = daemon.id();
    let signal = |name| sandbox.home().run("sh", "-c").arg(format!("kill -{name} {pid}")).ok();
    signal("STOP");
    for moment in ["start", "stop"] {
        time_out(&sandbox, || sandbox.baton("hook codex").arg(moment).stdin("{}"));
    }
    signal("CONT");
    assert_has!(sandbox.status()["warnings"], "2 call(s)", "codex stop");

    sandbox.stop();
    sandbox.configure("port = 'any'");
    assert_outage(
        &sandbox,
        sandbox.baton("hook codex start --timeout 100000").stdin("{}"),
        "config.toml",
    );
}

#[test]
fn home_names_the_data_folder_without_the_environment() {
    let repo = project();
    repo.agent("claude").checkpoint(json!({ "objective": "Migrate the cart" }));
    repo.sandbox.stop();
    let baton = || repo.baton("--home").arg(repo.sandbox.data()).without_env("BATON_HOME");
    let start = baton().arg("hook").arg("codex").arg("start").arg("--timeout=100000");
    assert_has!(start.stdin("{}").ok(), "the cart");
    assert_outage(&repo.sandbox, baton().arg("hook").arg("emacs"), "emacs");
    assert!(!repo.sandbox.home().path.join(".baton").exists());
}

#[test]
fn a_payload_is_read_as_windows_shells_pass_it_on() {
    let repo = project();
    let call = json!({ "tool_name": "Shell", "tool_input": { "command": "baton erase f_1" } });
    let payload = chat(&repo, "cursor").payload("pre-tool").with(call);
    for marks in ["\u{feff}", "\u{feff}\u{feff}"] {
        let hook = repo.baton("hook cursor pre-tool --timeout 100000");
        assert_has!(hook.stdin(format!("{marks}{payload:#}\r\n")).ok(), "deny");
    }
}
