//! No secret reaches another agent, whatever its format, its encoding or the field that it is in.
//!
//! Tokens are put together here, so that no scanner takes this file for a leak.

use crate::prelude::*;

fn noise(alphabet: &str, length: usize) -> String {
    alphabet.chars().cycle().skip(3).step_by(7).take(length).collect()
}

fn letters(length: usize) -> String {
    noise("abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", length)
}

#[test]
fn the_tokens_of_many_providers_are_masked() {
    let hex = |length| noise("0123456789abcdef", length);
    let upper = |length| letters(length).to_uppercase();
    let tokens = [
        ("stripe-key", format!("sk_prod_{}", letters(24))),
        ("gitlab-token", format!("GR1348941{}", letters(20))),
        ("airtable-token", format!("pat{}.{}", letters(14), hex(64))),
        ("dynatrace-token", format!("dt0c01.{}.{}", upper(24), upper(64))),
        ("openshift-token", format!("sha256~{}", letters(43))),
        ("square-token", format!("EAAA{}", letters(60))),
        ("1password-secret-key", format!("A3-{}-{}-{2}-{2}-{2}", upper(6), upper(11), upper(5))),
        ("sourcegraph-token", format!("sgp_{}_{}", hex(16), hex(40))),
        ("octopus-key", format!("API-{}", upper(26))),
    ];
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    claude.save("task", tokens.iter().map(|(_, token)| format!("use {token} here")).collect());
    let handoff = claude.call("create_handoff", json!({ "session_id": "task" }));
    codex.call("accept_handoff", json!({ "handoff_id": handoff["handoff_id"] }));
    let masked: Value =
        tokens.iter().map(|(kind, _)| format!("use [secret:{kind}] here")).collect();
    assert_eq!(codex.state("task"), masked);
}

#[test]
fn a_shared_artefact_is_masked_in_its_own_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        |text| text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        |text| text.chars().map(|c| u8::try_from(c).unwrap_or(b'?')).collect(),
        // A file that is part UTF-8 and part UTF-16, as when PowerShell appends to a log that another program started.
        |text| text.bytes().chain(text.encode_utf16().flat_map(u16::to_le_bytes)).collect(),
    ];
    let log =
        |token: &str, password: &str| format!("café 鍵は{token}です\r\npassword={password}\r\n");
    let original = log(&format!("ghp_{}", letters(36)), "zé7X9k2Lm4");
    let masked = log("[secret:github-token]", "[secret:password]");

    let repo = project();
    let codex = repo.agent("codex");
    repo.agent("claude").call("list_sessions", json!({}));
    for (n, encode) in encodings.iter().enumerate() {
        repo.write("build.log", encode(&original));
        let parked = codex.call("artefact_put", json!({ "path": "build.log" }));
        let id = parked.text("artefact_id");
        let share = json!({ "target_agent": "claude", "purpose": "orient", "artefact_ids": [id] });
        codex.call("share_context", share);
        let copy = repo.sandbox.path(&format!("copy{n}"));
        repo.baton("artefact get").arg(id).arg("-o").arg(&copy).env("CLAUDECODE", "1").ok();
        assert_eq!(std::fs::read(copy).unwrap(), encode(&masked), "encoding {n}");
    }
}

#[test]
fn a_token_in_the_name_of_a_branch_a_commit_or_a_file_reaches_no_other_agent() {
    // Try a short name, which is shown whole, and a long one, which is truncated inside the token (a commit subject at
    // its end, a path at its start).
    for padding in [String::new(), "long-name-".repeat(4)] {
        let secret = letters(36);
        let name = format!("{padding}ghp_{secret}.{}", &padding[..padding.len() * 3 / 4]);
        let repo = project();
        let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
        repo.git("checkout -b").arg(format!("fix/{name}x")).ok();
        repo.write(&format!("{name}a"), "one");
        let work =
            json!({ "work_id": claude.checkpoint(json!({ "objective": "Add login" }))["work_id"] });
        claude.call("punch_in", json!({ "resource": format!("{name}a") }));
        repo.git("checkout -b").arg(format!("new/{name}x")).ok();
        repo.write(&format!("{name}a"), "two");
        repo.commit(&format!("Use {name}"));
        repo.write(&format!("{name}b"), "three");
        repo.write("AGENTS.md", format!("Read [this]({name}.md) first.\n"));

        let brief = codex.resume(1000);
        assert_has!(brief, "[secret:github-token]");
        let edit = json!({ "event": "action_proposed", "tool_name": "Write", "tool_parameters": { "file_path": format!("{name}a") } });
        let replies = [
            ("resume", json!({ "token_budget": 150 })),
            ("list_work", json!({})),
            ("get_work", work.clone()),
            ("list_checkpoints", work.clone()),
            ("diff_checkpoints", json!({ "to": work["work_id"] })),
            ("list_punchcards", json!({})),
            ("publish_context_event", edit),
            ("workspace_init", json!({ "check": true })),
        ];
        let replies = replies.map(|(tool, given)| codex.call(tool, given).to_string());
        for reply in replies.into_iter().chain([brief, repo.baton("resume").ok()]) {
            assert_lacks!(reply, &secret[..8], &secret[28..]);
        }
        assert_has!(claude.call("get_work", work), secret);
    }
}
