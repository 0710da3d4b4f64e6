//! The conventions that every command keeps.

use crate::prelude::*;

/// The words of a line, as a shell would split it, up to any redirection.
fn words(line: &str) -> Vec<&str> {
    let command = line.split(" > ").next().unwrap();
    let pieces = command.split('\'').enumerate();
    let split = |(index, piece)| match index % 2 {
        0 => Vec::from_iter(str::split_whitespace(piece)),
        _ => vec![piece],
    };
    pieces.flat_map(split).collect()
}

/// The indented lines of the help under each heading for which `is_wanted` is true.
fn under(help: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<&str> {
    let sections = help.split("\n\n").filter_map(|section| section.split_once(":\n"));
    let lines = sections.filter(|(heading, _)| is_wanted(heading)).flat_map(|(_, it)| it.lines());
    lines.map(str::trim).collect()
}

fn commands(help: &str) -> Vec<&str> {
    let rows = under(help, |heading| !["Options", "Examples"].contains(&heading));
    rows.iter().map(|row| words(row)[0]).collect()
}

#[test]
fn every_command_is_in_one_group() {
    let sandbox = sandbox();
    let help = sandbox.baton("--help").ok();
    assert!(!help.contains("Other commands"), "add it to a group in help.rs:\n{help}");
    let mut listed = commands(&help);
    listed.sort_unstable();

    // Get the full list of commands from the completion script, which is generated independently of the help's groups.
    let script = sandbox.baton("completions fish").ok();
    let offers = script.lines().filter(|line| line.contains("__fish_baton_needs_command\" -f -a"));
    let mut known = Vec::from_iter(offers.filter_map(|line| line.split('"').nth(3)));
    known.retain(|name| *name != "help");
    known.sort_unstable();
    assert_eq!(listed, known);
}

#[test]
fn every_example_is_understood() {
    let repo = project();
    // With a file in place of the data folder, each command fails right after its arguments are parsed, and so does
    // nothing.
    let nowhere = repo.write("not-a-folder", "");
    let root = repo.baton("--help").ok();
    let pages = commands(&root).into_iter().map(|name| repo.baton(name).arg("--help").ok());
    let mut tried = 0;
    for page in pages.chain([root.clone()]) {
        for example in under(&page, |heading| heading == "Examples") {
            let command = repo.baton("").env("BATON_HOME", &nowhere);
            let output = words(example)[1..].iter().fold(command, Cmd::arg).output();
            assert!(matches!(output.status.code(), Some(0 | 1)), "{example}: {output:?}");
            tried += 1;
        }
    }
    assert!(tried > 40, "{tried}");
}

#[test]
fn exit_statuses_tell_refusal_from_misuse_and_json_is_json_in_both() {
    let repo = project();
    for (line, status, code) in
        [("work show wk_none", 1, "NOT_FOUND"), ("work shw", 2, "INVALID_ARGUMENT")]
    {
        let output = repo.baton(line).arg("--json").output();
        let printed: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), printed["error"].text("code")), (Some(status), code));
    }
    repo.baton("memory show f_none").refused().names("`baton memory search`");
    repo.sandbox.stop();
    assert_eq!(repo.baton("status").output().status.code(), Some(3));
}

#[test]
fn completions_are_written_for_each_shell() {
    let sandbox = sandbox();
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert_has!(sandbox.baton("completions").arg(shell).ok(), "handoff", "all-versions");
    }
    assert_eq!(sandbox.running(), None);
}

#[test]
fn each_command_has_a_man_page_with_its_examples() {
    let home = sandbox().home();
    home.baton("man share/man1").ok();
    assert_has!(home.read("share/man1/baton.1"), r"baton\-resume(1)", "Exit status");
    assert_has!(home.read("share/man1/baton-work-show.1"), "baton work show wk_7k2m");
    assert_lacks!(home.read("share/man1/baton.1"), "\u{1b}");
}

#[test]
fn stored_text_cannot_command_the_terminal() {
    let repo = project();
    let hostile = "a\u{1b}[2J\u{9b}31m\u{7}\u{7f}\r\u{202e}z";
    let agent = repo.agent("claude");
    let work = agent.checkpoint(json!({ "objective": hostile, "pending_work": [hostile] }));
    let fact = agent.call("store_fact", json!({ "entity": hostile, "key": "k", "value": hostile }));
    let parked = agent.call("artefact_put", json!({ "text": "log", "tool_origin": hostile }));
    for line in [
        "resume".to_owned(),
        "work list".to_owned(),
        "memory search".to_owned(),
        "artefact list".to_owned(),
        format!("work show {}", work.text("work_id")),
        format!("memory show {}", fact.text("fact_id")),
        format!("artefact get {} --json", parked.text("artefact_id")),
        format!("memory show {} --json", fact.text("fact_id")),
    ] {
        let printed = repo.baton(&line).ok();
        assert!(!printed.contains(|c| c != '\n' && baton_api::is_unprintable(c)), "{printed:?}");
        assert!(!line.ends_with("--json") || serde_json::from_str::<Value>(&printed).is_ok());
    }
    assert_eq!(repo.baton("memory show").arg(fact.text("fact_id")).json()["value"], hostile);
}

#[test]
fn a_file_that_holds_something_else_is_not_replaced_unasked() {
    let repo = project();
    let claude = repo.agent("claude");
    claude.save("task", json!({}));
    let handoff = claude.call("create_handoff", json!({ "session_id": "task" }));
    let save = format!("handoff save {} out", handoff.text("handoff_id"));
    for line in [save, "export out".into(), "backup out".into()] {
        repo.write("out", "My notes");
        repo.baton(&line).refused().is("CONFLICT").names("--force");
        assert_eq!(repo.read("out"), "My notes");
        repo.baton(&line).arg("--force").ok();
        // The file now holds Baton's own output instead of the notes, so it may be overwritten without `--force`.
        repo.baton(&line).ok();

        let forced = repo.baton(line.trim_end_matches("out")).arg("--force");
        forced.arg(repo.sandbox.data().join("baton.db")).refused().names("data folder");
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use super::*;

    /// Runs a shell command line, in which `$BATON` is the binary's path.
    fn shell(repo: &Folder, program: &str, flags: &str, line: &str) -> Cmd {
        repo.run(program, flags).arg(line).env("BATON", repo.sandbox.binary())
    }

    #[test]
    fn a_closed_pipe_is_no_fault_and_a_full_disk_is() {
        let repo = project();
        for line in ["--help", "completions bash", "call --list", "work list"] {
            // Close the reading end of the output pipe before the command starts.
            let line = format!("exec > >(true); wait $!; \"$BATON\" {line}");
            let output = shell(&repo, "bash", "-c", &line).output();
            assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
        }
        shell(&repo, "bash", "-c", "\"$BATON\" work list > /dev/full").refused().is("STORAGE_FULL");
    }

    #[test]
    fn colour_is_for_terminals_that_want_it() {
        let repo = project();
        for line in ["\"$BATON\" --help", "\"$BATON\" call nothing"] {
            let is_coloured = |command: Cmd| {
                let output = command.env("TERM", "xterm").stdin("").output();
                assert!(output.stdout.len() > 20, "{output:?}");
                output.stdout.contains(&0x1b) || output.stderr.contains(&0x1b)
            };
            let on_terminal = || shell(&repo, "script", "/dev/null -qc", line);
            assert!(is_coloured(on_terminal()), "{line}");
            assert!(!is_coloured(on_terminal().env("NO_COLOR", "1")), "{line}");
            assert!(!is_coloured(shell(&repo, "bash", "-c", line)), "{line}");
        }
    }
}
