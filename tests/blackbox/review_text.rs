//! A review item shows the text that the person decides on, space for space.

use crate::prelude::*;

fn shown(repo: &Folder, kind: &str) -> String {
    let id = repo.call("review_list", json!({ "kind": kind }))["items"][0]["review_id"].take();
    repo.baton("review show").arg(id.as_str().unwrap()).ok()
}

fn ask(repo: &Folder, command: &str) -> String {
    let request = json!({ "action_summary": "Tidy", "payload": { "command": command } });
    repo.agent("claude").call("approval_request", request);
    shown(repo, "approval")
}

#[test]
fn a_command_keeps_its_spaces_tabs_and_blank_lines() {
    let shown = ask(&project(), "cat >Makefile <<EOF\nall:\n\trm 'a  b'\n\n    ls\nEOF");
    assert_has!(shown, "Action: all:\n  > Action: \trm 'a  b'\n  > Action: \n  > Action:     ls\n");
}

#[test]
fn what_would_hide_a_part_of_a_command_is_spelled_out() {
    let (gap, blank) = (" ".repeat(500), "\n".repeat(301));
    let shown = ask(&project(), &format!("ls\u{a0}a\r\necho \u{1b}[2J{gap}; true{blank}rm b"));
    assert_has!(shown, "ls⟦U+00A0⟧a⟦U+000D⟧\n", "⟦U+001B⟧[2J⟦500 spaces or tabs⟧; true\n");
    assert_has!(shown, "Action: ⟦300 blank lines⟧\n  > Action: rm b\n");
}

#[test]
fn facts_that_disagree_keep_their_indentation() {
    let repo = project();
    for (agent, value) in [("claude", "jobs:\n  test:  fast"), ("codex", "jobs:\n\tlint:  slow")] {
        repo.agent(agent)
            .call("store_fact", json!({ "entity": "ci", "key": "plan", "value": value }));
    }
    assert_has!(shown(&repo, "contradiction"), "  >   test:  fast\n", "  > \tlint:  slow\n");
}
