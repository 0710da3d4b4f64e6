//! Artefacts through the command line, MCP and REST.

use crate::prelude::*;

fn every_byte(length: usize) -> Vec<u8> {
    (0..length).map(|at| (at * 7 % 256) as u8).collect()
}

#[test]
fn a_file_or_a_pipe_comes_back_exact_after_a_crash() {
    let project = project();
    let sandbox = &project.sandbox;
    let bytes = every_byte(3 << 20);
    project.write("core.dump", &bytes);
    let id = project.baton("artefact put core.dump").ok().trim().to_owned();
    assert_eq!(id, format!("art_{}", blake3::hash(&bytes)));
    assert_eq!(project.baton("artefact put").stdin(&bytes).json().text("artefact_id"), id);
    sandbox.kill();

    let (new, old) = (sandbox.path("new"), project.write("old", every_byte(4 << 20)));
    for file in [new, old] {
        project.baton("artefact get").arg(&id).arg("-o").arg(&file).ok();
        assert!(std::fs::read(&file).unwrap() == bytes);
        std::fs::write(file, "an edit that must not reach the blob").unwrap();
    }
    assert!(project.baton("artefact get").arg(&id).output().stdout == bytes);
    assert_eq!(std::fs::read_dir(sandbox.data().join("transit")).unwrap().count(), 0);
}

#[test]
fn a_changed_blob_is_not_written_out() {
    let project = project();
    let mut bytes = every_byte(17 << 20);
    let id = project.baton("artefact put").stdin(&bytes).ok().trim().to_owned();
    bytes[9_000_000] ^= 1;
    std::fs::write(project.sandbox.data().join("blobs").join(&id[4..]), bytes).unwrap();
    let file = project.sandbox.path("out");
    project.baton("artefact get").arg(&id).arg("-o").arg(&file).refused().is("TAMPERED");
    assert!(!file.exists());
}

#[test]
fn what_an_agent_pipes_in_its_shell_is_its_own_and_counts_as_evidence() {
    let project = project();
    let put = project.baton("artefact put").env("CLAUDECODE", "1").stdin("ok 1\nFAILED 2\nok 3\n");
    let id = put.ok().trim().to_owned();
    let claude = project.agent("claude");
    let found = claude.call("artefact_get", json!({ "artefact_id": id, "search": "failed" }));
    assert_eq!(found["text"], "2: FAILED 2");
    assert_eq!(project.baton("artefact get --tail 1").arg(&id).ok(), "ok 3\n");
    assert_has!(project.baton("artefact list").ok(), id, "claude");
    let as_codex = project.baton("artefact get").arg(&id).env("CODEX_THREAD_ID", "1");
    as_codex.refused().is("CAPABILITY_DENIED");

    let done = json!([{ "text": "Ran the tests", "evidence": [id] }]);
    claude.checkpoint(json!({ "objective": "Fix the tests", "completed_work": done }));
    assert_has!(project.baton("resume").ok(), " found]");
    assert_lacks!(project.baton("resume").ok(), "not found");
    project.baton("erase --yes").arg(&id).ok();
    assert_has!(project.baton("resume").ok(), "not found");
    assert!(!project.sandbox.data().join("blobs").join(&id[4..]).exists());
}

#[test]
fn the_command_needs_the_same_grant_as_the_tool() {
    let project = project();
    project.baton("call agent_add").arg(r#"{"name":"claude","capabilities":["work"]}"#).ok();
    let put = project.baton("artefact put").env("CLAUDECODE", "1").stdin("output");
    put.refused().is("CAPABILITY_DENIED").names("artefacts");
}

#[test]
fn an_export_carries_the_record_without_the_bytes() {
    let (here, there) = (sandbox(), sandbox());
    let id = here.baton("artefact put").stdin("a rare phrase").ok().trim().to_owned();
    let file = here.path("all.jsonl");
    here.baton("export").arg(&file).ok();
    assert_lacks!(std::fs::read_to_string(&file).unwrap(), "a rare phrase");
    there.baton("import --trust").arg(&file).ok();
    there.baton("artefact get").arg(&id).refused().is("NOT_FOUND").names("not on this machine");
}

#[test]
fn a_shared_artefact_reaches_a_shell_masked_and_until_it_is_revoked() {
    let project = project();
    let get = |id: &str| project.baton("artefact get").arg(id).env("CLAUDECODE", "1");
    let codex = project.agent("codex");
    let text = format!("connecting to postgres://app:{}@db/shop\n", "Xk29fjLq88zPw1");
    let parked = codex.call("artefact_put", json!({ "text": text }));
    let id = parked.text("artefact_id");
    get(id).refused().is("CAPABILITY_DENIED");

    let share = json!({ "target_agent": "claude", "purpose": "orient", "artefact_ids": [id] });
    let shared = codex.call("share_context", share);
    assert_eq!(get(id).ok(), "connecting to postgres://app:[secret:url-password]@db/shop\n");
    codex.call("revoke_context", json!({ "boundary_id": shared["boundary_id"] }));
    get(id).refused().is("CAPABILITY_DENIED");
}

fn park(agent: &dyn Caller, text: &str) -> String {
    agent.call("artefact_put", json!({ "text": text })).text("artefact_id").to_owned()
}

fn named(id: &str) -> Value {
    json!({ "artefact_id": id })
}

#[test]
fn evidence_that_its_owner_cites_is_read_masked_by_whoever_may_read_the_work() {
    let repo = project();
    let (claude, codex) = (repo.agent("claude"), repo.agent("codex"));
    let log = park(
        &claude,
        &format!("41 passed\nDATABASE_URL=postgres://app:{}@db/app", "hunter2hunter2"),
    );
    claude.checkpoint(json!({ "objective": "Add login", "completed_work": [{ "text": "Tests", "evidence": [log] }] }));

    assert_has!(codex.resume(1000), &format!("{log} found"));
    for id in [&log, &log[..20], &format!("{}…", &log[..30])] {
        let read = codex.call("artefact_get", named(id));
        assert_has!(read.text("text"), "41 passed", "[secret:");
        assert_lacks!(read.text("text"), "hunter2");
    }
    assert_has!(repo.baton("artefact get").arg(&log).env("CODEX_SANDBOX", "1").ok(), "[secret:");
    assert_has!(repo.baton("audit").json(), &log);

    repo.keyed_agent("ci").refused("artefact_get", named(&log)).is("CAPABILITY_DENIED");
    repo.baton("sharing off").ok();
    codex.refused("artefact_get", named(&log)).is("CAPABILITY_DENIED");
}

#[test]
fn an_artefact_stays_private_unless_its_owner_cites_it_where_the_reader_can_see() {
    let repo = project();
    let (claude, codex, ci) = (repo.agent("claude"), repo.agent("codex"), repo.keyed_agent("ci"));
    let [uncited, in_reasoning, evidence] = ["one", "two", "three"].map(|text| park(&claude, text));
    let work = claude.checkpoint(json!({
        "objective": "Add login",
        "completed_work": [{ "text": "Tests", "evidence": [evidence] }],
        "metadata": { "reasoning": in_reasoning },
    }));
    codex.checkpoint(json!({ "work_id": work["work_id"], "summary": format!("See {uncited}") }));

    for id in [&uncited, &in_reasoning] {
        codex.refused("artefact_get", named(id)).is("CAPABILITY_DENIED");
        assert_lacks!(codex.refused("artefact_get", named(&id[..12])).message, id);
    }
    let share = json!({ "target_agent": "ci", "work_ids": [work["work_id"]] });
    claude.call("share_context", share.with(json!({ "purpose": "orient" })));
    ci.refused("artefact_get", named(&evidence)).is("CAPABILITY_DENIED");
    let bot = repo.keyed_agent("bot");
    claude.call("share_context", share.with(json!({ "purpose": "relay", "target_agent": "bot" })));
    assert_eq!(bot.call("artefact_get", named(&evidence))["text"], "three");
}

#[test]
fn the_person_gives_one_agent_a_file() {
    let repo = project();
    repo.write("spec.md", "Round half to even");
    let put = || repo.baton("artefact put spec.md --for codex");
    put().env("GEMINI_CLI", "1").refused().is("CAPABILITY_DENIED");
    let id = put().ok().trim().to_owned();

    let codex = repo.agent("codex");
    assert_has!(codex.call("artefact_list", json!({})), &id);
    assert_eq!(codex.call("artefact_get", named(&id))["text"], "Round half to even");
    repo.agent("gemini").refused("artefact_get", named(&id)).is("CAPABILITY_DENIED");
}

#[test]
fn a_parked_file_keeps_its_name_and_gets_a_type() {
    let repo = project();
    let claude = repo.agent("claude");
    for (name, bytes, mime_type) in [
        ("build.log", &b"caf\xe9"[..], "text/plain"),
        ("Report.JSON", b"{}", "application/json"),
        ("chart.png", b"\x89PNG\0", "image/png"),
        ("main.ts", b"let a;", "text/plain"),
        ("Makefile", b"all:", "text/plain"),
        ("core", b"\x7fELF\0", "application/octet-stream"),
    ] {
        let by_person = repo.baton("artefact put").arg(repo.write(name, bytes)).json();
        for parked in [by_person, claude.call("artefact_put", json!({ "path": name }))] {
            assert_eq!([&parked["file_name"], &parked["mime_type"]], [name, mime_type]);
        }
        assert_has!(repo.baton("artefact list").ok(), name);
    }
    assert_eq!(repo.baton("artefact put").stdin("piped").json()["mime_type"], "text/plain");
    assert_eq!(
        repo.baton("artefact put --mime-type text/csv core").json()["mime_type"],
        "text/csv"
    );
}

#[test]
fn a_log_with_stray_bytes_is_read_whole_as_text_in_either_direction() {
    let repo = project();
    let line = |n: u32| {
        [format!("é {n}").as_bytes(), if n.is_multiple_of(700) { b"\xff\n" } else { b"\n" }]
            .concat()
    };
    let bytes: Vec<u8> = (1..=2100).flat_map(line).collect();
    let id = repo.baton("artefact put").stdin(&bytes).ok().trim().to_owned();
    let page = |place: Value| {
        let as_text = named(&id).with(json!({ "base64": false, "token_budget": 2000 }));
        repo.call("artefact_get", as_text.with(place))
    };

    let (mut forwards, mut offset) = (String::new(), json!(0));
    while !offset.is_null() {
        let page = page(json!({ "offset": offset }));
        forwards += page.text("text");
        offset = page["next_offset"].clone();
    }
    let (mut backwards, mut offset) = (String::new(), json!(bytes.len()));
    while !offset.is_null() {
        let page = page(json!({ "tail": 900, "offset": offset }));
        backwards.insert_str(0, page.text("text"));
        offset = page["offset"].clone();
    }
    assert!(forwards == String::from_utf8_lossy(&bytes) && backwards == forwards);
    assert_eq!(repo.baton("artefact get --tail 1").arg(&id).ok(), "é 2100\u{fffd}\n");
}
