//! Hooks that the person has moved into a script of their own.

use super::adapted::{adapt, person_with, pre_tool_lines};
use super::*;

const HOOK: &str = "/opt/bin/baton hook claude pre-tool";

fn write_script(person: &Person, body: &str, mode: u32) {
    person.write("guard.sh", format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(person.path("guard.sh"), PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn a_hook_in_a_script_gets_no_second_and_undo_names_the_script() {
    for (line, body, mode) in [
        ("~/guard.sh", HOOK, 0o755),
        ("X=1 bash -e \"$HOME/guard.sh\" || true", HOOK, 0o644),
        ("~/guard.sh pre-tool", "tee -a ~/events | /opt/bin/baton hook claude \"$1\"", 0o755),
        ("~/guard.sh claude pre-tool", "exec /opt/bin/baton hook \"$@\"", 0o755),
    ] {
        let person = person_with("claude");
        write_script(&person, body, mode);
        adapt(&person, line);
        assert_eq!(person.connect("claude").outcome, Unchanged, "{line}");
        assert_eq!(person.state("claude").next_steps, [""; 0], "{line}");

        let input = DisconnectClients { clients: ids(&["claude"]), dry_run: false };
        let undone = crate::disconnect(&person.machine, &input).unwrap();
        assert!(undone.clients[0].next_steps.concat().contains("guard.sh, which still runs"));
        assert_eq!(pre_tool_lines(&person), [line]);
        assert!(person.read("guard.sh").contains(body));
    }
}

#[test]
fn a_script_whose_hook_cannot_work_is_reported() {
    for (body, mode, cause) in [
        (HOOK.to_owned(), 0o644, "not executable"),
        (format!("exit 0\n{HOOK}"), 0o755, "skipped"),
        (format!("{HOOK} >/dev/null"), 0o755, "output redirected"),
        (format!("{HOOK} --home /other"), 0o755, "does not use the data folder"),
        (HOOK.replace("/opt/bin", "/gone"), 0o755, "/gone/baton, which does not exist"),
    ] {
        let person = person_with("claude");
        write_script(&person, &body, mode);
        adapt(&person, "~/guard.sh");
        let said = person.state("claude").hook_obstacles.concat();
        assert!(said.contains("guard.sh") && said.contains(cause), "{body}: {said}");
    }
}

#[test]
fn a_script_that_only_mentions_the_hook_does_not_stand_for_it() {
    for body in [format!("# {HOOK}"), format!("echo {HOOK}"), HOOK.replace("pre-tool", "stop")] {
        let person = person_with("claude");
        write_script(&person, &body, 0o755);
        adapt(&person, "~/guard.sh");
        person.connect("claude");
        assert_eq!(pre_tool_lines(&person), ["~/guard.sh", HOOK], "{body}");
    }
}

#[test]
fn a_script_in_another_language_is_not_read_as_shell() {
    let person = person_with("claude");
    write_script(&person, "", 0o755);
    person.write("guard.sh", format!("#!/usr/bin/env ruby\nputs '{HOOK}'\n"));
    adapt(&person, "~/guard.sh");
    person.connect("claude");
    assert_eq!(pre_tool_lines(&person), ["~/guard.sh", HOOK]);
}
