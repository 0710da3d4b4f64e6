//! Each client's session files give the same brief. `hooks/` and `carrying_on.rs` also run over every client.

use crate::fixtures::{leave_cut_off, traced_clients};
use crate::prelude::*;

/// The brief of the client's cut-off conversation, once `edit` has changed the text of its files.
fn brief_of(client: &str, edit: fn(&str) -> String) -> String {
    let repo = project();
    repo.write("src/price.js", "export const price = Math.round;\n");
    leave_cut_off(client, &repo, edit);
    let brief = repo.baton("continue --print").ok();
    assert_has!(brief, client, "Round prices to whole cents", "price.js", "npm test");
    // Cursor's files hold no results.
    assert_eq!(brief.contains("`npm test` failed"), client != "cursor", "{brief}");
    assert_has!(brief, "One test still expects the old price.");
    let id = repo.baton("conversation list").json()["conversations"][0]
        .text("conversation_id")
        .to_owned();
    let trace = repo.baton("conversation show").arg(id).json().to_string();
    for text in [&brief, &trace] {
        assert_lacks!(text, "REASONING", "INJECTED", "CONTENTS", "OUTPUT");
    }
    brief
}

#[test]
fn a_cut_off_conversation_gives_its_task_and_nothing_private() {
    for client in traced_clients() {
        assert_has!(brief_of(client, str::to_owned), "stopped by a rate limit");
    }
}

#[test]
fn unknown_fields_and_a_half_written_record_change_nothing() {
    for client in traced_clients() {
        brief_of(client, |text| {
            let text = text.replace("\n{", "\r\n{\"later\": [{}], ");
            // Only a file of several records is appended to.
            if text.contains('\r') { format!("{text}\n{{\"type\": \"mess") } else { text }
        });
    }
}
