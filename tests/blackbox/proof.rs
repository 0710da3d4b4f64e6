//! Checking a work item's history, and moving work to another machine in an export.

use std::os::unix::fs::PermissionsExt;

use crate::prelude::*;

#[test]
fn a_workspace_is_verified_with_no_data_folder_and_resumed_in_a_clone() {
    let shop = project();
    let done = json!([{ "text": "Form", "evidence": [format!("commit:{}", shop.commit("Form"))] }]);
    let saved = shop
        .keyed_agent("bot")
        .checkpoint(json!({ "objective": "Add login", "completed_work": done }));
    shop.sandbox.repo("other").agent("codex").checkpoint(json!({ "objective": "Plan the merger" }));
    let exported = shop.baton("export ../shop.jsonl --workspace .").json();
    let file = shop.sandbox.home().path.join("shop.jsonl");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_lacks!(shop.read("../shop.jsonl"), "merger", "codex", "other");

    let there = sandbox();
    let unused = there.path("unused");
    let verify = there.baton("verify --signer").arg(exported.text("exported_by")).arg(&file);
    let said = verify.env("BATON_HOME", &unused).ok();
    assert_has!(said, "are sound", "withheld", "bot held key_", exported.text("exported_by"));
    assert!(!unused.exists());
    there.baton("import --signer").arg("0".repeat(32)).arg(&file).refused().is("TAMPERED");

    assert_eq!(there.baton("import --trust").arg(&file).json()["added"], exported["entries"]);
    assert_eq!(there.baton("verify").json()["withheld"], exported["withheld"]);
    let unchecked = there.home().call("resume", json!({ "work_id": saved["work_id"] }));
    assert_has!(unchecked["brief"], "Not checked", "could not be looked up");
    assert_lacks!(unchecked["brief"], "cited as evidence");
    let clone = there.clone_repo(&shop.path, "clone");
    assert_has!(clone.agent("claude").resume(1000), "Add login");
}

#[test]
fn the_writer_from_before_a_restore_is_unexpected_and_is_not_tampering() {
    let shop = project();
    shop.agent("claude").checkpoint(json!({ "objective": "Add login" }));
    let before = shop.baton("export ../before.jsonl").json();
    shop.baton("backup ../backup.tar").ok();
    shop.baton("restore ../backup.tar --yes").ok();
    let after = shop.baton("export ../after.jsonl").json();
    let [old, new] = [&before, &after].map(|export| export.text("exported_by"));
    let verify = || shop.baton("verify ../after.jsonl --signer").arg(new);
    let failure = || {
        let output = verify().output();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };

    let said = failure();
    assert_has!(said, "UNEXPECTED SIGNER", old, new, "restore");
    assert_lacks!(said, "TAMPERED");
    verify().arg("--signer").arg(old).ok();

    let changed = shop.read("../after.jsonl").replace("Add login", "Add logon");
    std::fs::write(shop.path.join("../after.jsonl"), changed).unwrap();
    assert_has!(failure(), "TAMPERED", "its body");
}

#[test]
fn an_open_fork_is_reported_and_a_merged_one_is_sound() {
    let shop = project();
    let claude = shop.agent("claude");
    let first = claude.checkpoint(json!({ "objective": "Add login" }));
    let work = json!({ "work_id": first["work_id"] });
    let heads = ["Left", "Right"].map(|summary| {
        let fields = json!({ "summary": summary, "supersedes": first["checkpoint_id"] });
        claude.checkpoint(fields)["checkpoint_id"].take()
    });
    let forked = claude.call("check_lineage", work.clone());
    assert_eq!(forked["ok"], false);
    assert_eq!(forked["checks"][2]["at_fault"], json!([first["checkpoint_id"]]));
    shop.baton("export ../all.jsonl").ok();
    assert_has!(shop.baton("verify ../all.jsonl").ok(), "open fork", first.text("work_id"));

    claude.checkpoint(json!({ "summary": "Both", "supersedes": heads }));
    let merged = claude.call("check_lineage", work.clone());
    assert_eq!((&merged["ok"], merged.number("merged_forks")), (&json!(true), 1));
    shop.keyed_agent("stranger").refused("check_lineage", work).is("CAPABILITY_DENIED");
}

#[test]
fn wrong_callers_and_wrong_paths_are_refused() {
    let shop = project();
    let elsewhere = json!({ "path": shop.path.join("all.jsonl") });
    shop.keyed_agent("bot").refused("export", elsewhere).is("CAPABILITY_DENIED");
    shop.baton("export").arg(shop.sandbox.data().join("baton.db")).refused().names("data folder");
    shop.baton("export missing/all.jsonl").refused().is("NOT_FOUND");
    shop.baton("export all.jsonl --work wk_0000000000000001").refused().is("NOT_FOUND");
    shop.baton("import .git/HEAD").refused().is("INVALID_ARGUMENT");
    assert_eq!(shop.baton("verify README.md").output().status.code(), Some(1));
    shop.baton("verify .").refused().names("not a file");
    assert_eq!(shop.git("status --porcelain").ok(), "");
}
