//! For every command in the reference, checks whether it is refused in an agent's shell and by the pre-tool hook.

use super::*;

/// Commands that the test does not run, since they keep running or reach outside the sandbox. None of them is
/// reserved for the person.
const NOT_RUN: [&str; 5] = ["demo", "hook", "mcp", "model fetch", "serve"];

/// A command line for each heading of the reference, with a value for each required argument.
fn every_command() -> Vec<String> {
    let reference = include_str!("../../../docs/reference/cli.md");
    let usages =
        reference.lines().filter_map(|line| line.strip_prefix("### `baton ")?.strip_suffix('`'));
    let value = |word| match word {
        "<MIB>" => "1",
        "<on|off>" => "on",
        "<SHELL>" => "bash",
        "<TO>" => "file",
        _ if word.starts_with('<') => "x",
        _ => word,
    };
    let fill = |usage: &'static str| match usage.starts_with("review resolve") {
        true => "review resolve --approve x".to_owned(),
        false => {
            let required = usage.split(' ').filter(|word| !word.starts_with('['));
            required.map(value).collect::<Vec<_>>().join(" ")
        }
    };
    usages.filter(|usage| !NOT_RUN.iter().any(|it| usage.starts_with(it))).map(fill).collect()
}

/// Whether `baton` refuses the command in an agent's shell as reserved for the person, and whether the pre-tool hook denies it.
fn refusals(repo: &Folder, command: &str) -> [bool; 2] {
    // Empty the PATH, so that a command that is wrongly allowed cannot run systemctl or a browser.
    let output = repo.baton(command).env("CLAUDECODE", "1").env("PATH", "").stdin("").output();
    let said = String::from_utf8_lossy(&output.stderr);
    [
        said.contains("belongs to the person"),
        chat(repo, "claude").denies(&format!("baton {command}")),
    ]
}

/// The daemon refuses an agent every operation of the person's. So this fails for a command that calls one whose row
/// does not name that command.
#[test]
fn the_shell_and_the_hook_agree_on_every_command() {
    let (repo, commands) = (project(), every_command());
    assert!(commands.len() > 70, "{commands:?}");
    for command in commands {
        let [in_shell, by_hook] = refusals(&repo, &command);
        assert_eq!(in_shell, by_hook, "{command}");
    }
}

#[test]
fn every_command_that_the_operation_table_names_exists_and_is_denied() {
    let repo = project();
    let declared = baton_api::operations().flat_map(|spec| spec.commands);
    for command in std::collections::BTreeSet::from_iter(declared) {
        let words = command.split(" -").next().unwrap();
        let help = repo.baton(words).arg("--help").ok();
        assert_has!(help, format!("Usage: baton {words}"), command[words.len()..].trim());
        assert!(chat(&repo, "claude").denies(&format!("baton {command}")), "{command}");
    }
}

#[test]
fn what_the_daemon_never_sees_is_the_persons_too() {
    let repo = project();
    for command in [
        "init --adopt",
        "init . --set OBJECTIVE=x --adopt",
        "service install",
        "continue codex",
        "export -- -h",
    ] {
        assert_eq!(refusals(&repo, command), [true, true], "{command}");
    }
    for command in ["init --adopt --check", "init --check", "setup --dry-run"] {
        assert_eq!(refusals(&repo, command), [false, false], "{command}");
    }
    assert!(!repo.path.join("INIT.md").exists());

    repo.baton("init --adopt --as-person").env("CLAUDECODE", "1").ok();
    assert!(repo.path.join("INIT.md").exists());
    assert_has!(repo.baton("audit").json(), "--as-person");
}
