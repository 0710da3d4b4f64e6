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
        // As when PowerShell adds to a log that another program began.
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
