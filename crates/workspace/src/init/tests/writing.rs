use super::super::boot;
use super::*;

#[test]
fn checks_and_ordinary_repositories_write_nothing() {
    let ordinary = Folder::with(&[("AGENTS.md", POISON), ("init.md", "x"), ("STATE.md", "x")]);
    for (folder, write) in [(Folder::full(), false), (ordinary, true)] {
        let before = contents(folder.root());
        run(folder.root(), &Options { write, ..after_days(0) });
        assert_eq!(contents(folder.root()), before);
    }
}

#[test]
fn only_a_change_of_state_makes_another_snapshot() {
    let folder = Folder::full();
    assert_ready(&folder.init());
    let later = run(folder.root(), &Options { write: true, ..after_days(1) });
    assert_eq!(later.written, ["logs/events.jsonl"]);
    let first = contents(&folder.root().join("snapshots"));
    let mut copies = std::fs::read_dir(folder.root().join("snapshots")).unwrap();
    assert!(copies.all(|copy| copy.unwrap().metadata().unwrap().permissions().readonly()));

    folder.edit("STATE.md", "Publish the spring tables\n\n", "Fix: the gauge\n\n");
    only(&folder.check().warnings, "Drift");
    let report = folder.init();
    assert_ready(&report);
    only(&report.mended, "Drift");
    assert!(folder.text("STATE.md").contains("Status: READY\nWarnings: NONE"));
    assert_ready(&folder.init());
    assert_eq!(folder.copies(), 2);
    assert!(
        folder.text("SNAPSHOT.md").contains("active_objective: |-\n  Fix: the gauge\nblockers:")
    );
    assert!(
        first.iter().all(|(path, old)| contents(&folder.root().join("snapshots"))[path] == *old)
    );
}

#[test]
fn blocked_keeps_the_last_good_snapshot_and_does_not_stick() {
    let folder = Folder::full();
    let (soul, snapshot) = (folder.text("SOUL.md"), folder.text("SNAPSHOT.md"));
    folder.remove("SOUL.md");
    only(&folder.init().blockers, "SOUL.md");
    assert!(folder.text("STATE.md").contains("Status: BLOCKED\nWarnings: NONE\nBlockers: SOUL.md"));
    assert_eq!((folder.text("SNAPSHOT.md"), folder.copies()), (snapshot, 0));
    only(&boot(folder.root(), &after_days(0)).doubts, "declared BLOCKED");

    folder.put("SOUL.md", soul);
    assert_ready(&folder.init());
    assert_eq!(folder.text("STATE.md").matches("Status:").count(), 1);
}

#[test]
fn writes_keep_the_text_its_line_endings_and_its_mark() {
    let folder = Folder::full();
    for path in ["STATE.md", "SNAPSHOT.md"] {
        folder.put(path, format!("\u{feff}{}", folder.text(path).replace('\n', "\r\n")));
    }
    let state = folder.text("STATE.md");
    folder.put("logs/events.jsonl", "{\"torn");
    assert_ready(&folder.init());
    assert!(folder.text("STATE.md").starts_with(&state));
    for text in [folder.text("STATE.md"), folder.text("SNAPSHOT.md")] {
        assert!(text.starts_with('\u{feff}') && !text.replace("\r\n", "").contains('\n'));
    }
    let log = folder.text("logs/events.jsonl");
    let event: serde_json::Value = serde_json::from_str(log.lines().nth(1).unwrap()).unwrap();
    assert_eq!((&event["ts"], &event["status"]), (&NOW.into(), &"READY".into()));
}

#[test]
fn a_missing_entry_file_is_created_by_a_writing_run() {
    let folder = Folder::full();
    folder.remove("AGENTS.md");
    only(&folder.check().blockers, "AGENTS.md is missing");
    let report = folder.init();
    assert_ready(&report);
    assert_eq!(report.written[0], "AGENTS.md");
}

#[cfg(unix)]
#[test]
fn nothing_is_written_through_a_link_that_leaves() {
    let (folder, elsewhere) = (Folder::full(), Folder::with(&[]));
    std::os::unix::fs::symlink(elsewhere.root(), folder.root().join("logs")).unwrap();
    only(&folder.init().warnings, "outside the workspace");
    assert!(contents(elsewhere.root()).is_empty());
}

#[test]
fn boot_gives_the_next_action_and_logs_the_wake() {
    let folder = Folder::full();
    folder.edit("STATE.md", "Check the gauge data", "");
    folder.put("TODO.md", "- [x] Order paper\n- [ ] Print\n- [ ] Post\n");
    boot(folder.root(), &writing(0));
    let wake = boot(folder.root(), &writing(1));
    assert_eq!(
        (wake.next_action.unwrap().as_str(), wake.open_tasks, wake.needs_init),
        ("Print", 2, false)
    );
    assert_eq!(wake.written, ["logs/events.jsonl"]);
    assert!(folder.text("logs/events.jsonl").contains("2026-03-15T12:00:00Z"));

    assert!(boot(folder.root(), &after_days(8)).needs_init);
    folder.remove("STATE.md");
    only(&boot(folder.root(), &after_days(0)).doubts, "STATE.md is missing");
}

#[test]
fn a_state_that_calls_itself_blocked_keeps_the_last_good_snapshot() {
    for (status, copies) in [
        ("BLOCKED", 1),
        ("🔴 **Blocked** on the gauge", 1),
        ("Still blocked", 1),
        ("Not blocked", 2),
    ] {
        let folder = Folder::full();
        folder.init();
        let good = folder.text("SNAPSHOT.md");
        folder.edit("STATE.md", "Status\n\nREADY", &format!("Status\n\n{status}"));
        folder.init();
        assert_eq!((folder.copies(), folder.text("SNAPSHOT.md") == good), (copies, copies == 1));
    }
}

#[test]
fn a_stale_snapshot_warns_until_the_state_changes() {
    let folder = Folder::full();
    for _ in 0..2 {
        only(&run(folder.root(), &writing(8)).warnings, "stale");
        assert!(folder.text("SNAPSHOT.md").contains(NOW) && folder.copies() == 1);
    }
    folder.edit("STATE.md", "Check the gauge data", "Print");
    let report = run(folder.root(), &writing(8));
    assert_ready(&report);
    only(&report.mended, "stale");
}

#[test]
fn a_snapshot_that_the_run_created_is_not_called_missing() {
    let folder = Folder::full();
    folder.edit("AGENTS.md", "`SNAPSHOT.md` | Required", "`SNAPSHOT.md` | Recommended");
    folder.remove("SNAPSHOT.md");
    let report = folder.init();
    assert_ready(&report);
    only(&report.mended, "SNAPSHOT.md is missing");
}
