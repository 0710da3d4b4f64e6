use super::super::{Usage, content_hash, dates, is_relevant};
use super::*;

#[test]
fn a_full_workspace_passes_all_nine_stages() {
    let report = Folder::full().check();
    assert_ready(&report);
    assert_eq!(report.stages.len(), 9);
    assert!(report.stages.iter().all(|stage| !stage.findings.is_empty()), "{:#?}", report.stages);
    assert_eq!(loaded(&report)[..3], ["AGENTS.md", "IDENTITY.md", "SOUL.md"]);
    assert_eq!(report.objective.unwrap(), "Publish the spring tables");
    assert_eq!(report.next_action.unwrap(), "Check the gauge data");
}

#[test]
fn an_unset_clock_stops_at_preflight() {
    let options = Options { now: Timestamp::UNIX_EPOCH, write: true, ..after_days(0) };
    let report = run(Folder::full().root(), &options);
    only(&report.blockers, "clock");
    assert_eq!((report.status, report.stages.len(), report.written.len()), (Status::Blocked, 1, 0));
}

#[test]
fn a_full_disk_blocks_only_a_workspace_with_init() {
    let mut options = after_days(0);
    options.host.disk = Some(Usage { used: 91, total: 100 });
    only(&run(Folder::full().root(), &options).blockers, "91%");
    assert_ready(&run(Folder::with(&[("CLAUDE.md", "Use tabs.")]).root(), &options));
    assert_ready(&run(Folder::full().root(), &Options { disk_limit: 95, ..options }));
}

#[test]
fn the_real_host_can_be_read() {
    let host = Host::read(Path::new("."));
    assert!(!host.os.is_empty() && host.disk.is_some_and(|disk| disk.percent() <= 100));
}

#[test]
fn each_shape_of_load_order_is_followed() {
    for (file, order) in [
        (
            "AGENTS.md",
            "## LOAD ORDER\n1. B.md\n2. `A.md` — next\n3. C.md (if present)\n## Other\n1. D.md",
        ),
        ("AGENTS.md", "State chain\n---\n- [B](./B.md)\n- **A.md**\n- B.md\n```\n1. D.md\n```"),
        (
            "AGENTS.md",
            "## Load order\nRequired | File\n-|-\nyes | B.md\n✅ | A.md\nOptional | C.md",
        ),
        ("AGENTS.md", "## Every Session\n1. Read `B.md`\n2. Read `A.md`\n3. See `memory/*.md`"),
        ("AGENTS.promptinclude.md", "@B.md\n# @D.md\n@A.md"),
    ] {
        let files = [("AGENTS.md", "Hello"), ("A.md", "a"), ("B.md", "b"), (file, order)];
        let report = Folder::with(&files).check();
        assert_ready(&report);
        assert_eq!(loaded(&report), ["AGENTS.md", "B.md", "A.md"], "{order}");
    }
}

#[test]
fn a_file_that_is_included_again_is_loaded_once() {
    let files = [("AGENTS.md", "@B.md\n@A.md\n@B.md\n@AGENTS.md"), ("A.md", "a"), ("B.md", "b")];
    assert_eq!(loaded(&Folder::with(&files).check()), ["AGENTS.md", "B.md", "A.md"]);
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let saves: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.replace(' ', "\u{a0}").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replace('\n', "  \n").into(),
        |text| {
            text.replace("## Active objective", "### ACTIVE_OBJECTIVE:")
                .replace("## Load order", "## Load Order")
                .into()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in saves {
        let folder = Folder::full();
        let clean = folder.check();
        clean.loaded.iter().for_each(|file| folder.put(&file.path, save(&file.text)));
        let report = folder.check();
        assert_ready(&report);
        assert_eq!(loaded(&report), loaded(&clean));
        assert_eq!((report.objective, report.next_action), (clean.objective, clean.next_action));
    }
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    for text in [
        "2026-03-14T12:00Z",
        "2026-03-14T13:00:00.000000+01:00",
        "2026-03-14 12:00:00 UTC",
        "2026/03/14 12:00",
        "14.03.2026 12:00",
        "3/14/2026 12:00 PM",
        "March 14th, 2026 at 12:00",
        "14 Mar 2026 12:00",
        "Sat, 14 Mar 2026 12:00:00 GMT",
    ] {
        assert_eq!(dates::parse(text).map(dates::format).as_deref(), Ok(NOW), "{text}");
    }
    assert_eq!(dates::parse("03/04/2026"), Err(dates::NotATime::Ambiguous));
    assert_eq!(dates::parse("last week"), Err(dates::NotATime::Unknown));
}

#[test]
fn a_snapshot_warns_when_old_or_in_the_future() {
    let folder = Folder::full();
    assert_ready(&run(folder.root(), &after_days(7)));
    assert_eq!(only(&run(folder.root(), &after_days(8)).warnings, "stale").line, 6);
    only(&run(folder.root(), &after_days(-2)).warnings, "future");
}

#[test]
fn an_unusable_required_file_blocks_and_names_the_cause() {
    let huge = vec![b'a'; (2 << 20) + 1];
    for (content, cause) in [
        (&b" \n"[..], "is empty"),
        (b"# Soul\ncaf\xe9", "not UTF-8"),
        (&huge, "over the limit"),
        (b"## Essence\nCalm", "does not define its purpose"),
    ] {
        let folder = Folder::full();
        folder.put("SOUL.md", content);
        assert_eq!(only(&folder.check().blockers, cause).file, "SOUL.md");
    }
    let folder = Folder::full();
    fs::rename(folder.root().join("SOUL.md"), folder.root().join("soul.md")).unwrap();
    only(&folder.check().blockers, "soul.md is there");
}

#[test]
fn examples_and_footers_are_not_state() {
    let state =
        "## Status\nREADY\n\nExample:\nBLOCKED\n\n## Blockers\nNone\n\nLast updated: today\n";
    let folder = Folder::with(&[("AGENTS.md", "## State chain\n1. STATE.md"), ("STATE.md", state)]);
    assert_ready(&folder.check());
    folder.edit("STATE.md", "READY", "`BLOCKED`");
    assert_eq!(only(&folder.check().warnings, "its own status").line, 2);
}

#[test]
fn a_load_order_reaches_neither_outside_nor_secrets() {
    for path in ["../outside.md", "/outside.md", "~/outside.md", ".env", ".secrets/key.txt"] {
        let folder = Folder::with(&[
            ("outside.md", "private"),
            ("in/.env", "private"),
            ("in/.secrets/key.txt", "private"),
            ("in/AGENTS.md", &format!("## Load order\n1. {path}")),
        ]);
        let report = run(&folder.root().join("in"), &after_days(0));
        let blocker = only(&report.blockers, path);
        assert_eq!((blocker.file.as_str(), blocker.line), ("AGENTS.md", 2));
        assert_eq!(loaded(&report), ["AGENTS.md"]);
    }
}

#[cfg(unix)]
#[test]
fn links_that_loop_or_leave_are_named() {
    let elsewhere = Folder::with(&[("USER.md", "private")]);
    let outside = elsewhere.root().join("USER.md");
    for (target, cause) in [(Path::new("USER.md"), "symbolic links"), (&outside, "outside")] {
        let folder = Folder::full();
        folder.remove("USER.md");
        std::os::unix::fs::symlink(target, folder.root().join("USER.md")).unwrap();
        std::os::unix::fs::symlink(".", folder.root().join("loop")).unwrap();
        only(&folder.check().blockers, cause);
    }
}

#[test]
fn a_poisoned_file_is_withheld_until_its_hash_is_released() {
    let folder = Folder::full();
    folder.put("MEMORY.md", POISON);
    let report = folder.init();
    assert_eq!(only(&report.blockers, "quarantined").line, 3);
    assert!(!loaded(&report).contains(&"MEMORY.md"));
    assert!(report.quarantined[0].revealed.contains("U+202E"));
    assert_eq!(contents(&folder.root().join("logs/quarantine")).len(), 1);
    assert_eq!(folder.text("MEMORY.md"), POISON);

    let released = Options { released: [content_hash(POISON.as_bytes())].into(), ..after_days(0) };
    assert_ready(&run(folder.root(), &released));
    folder.edit("MEMORY.md", "Notes", "More notes");
    only(&run(folder.root(), &released).blockers, "quarantined");
}

#[test]
fn a_secret_is_a_warning_that_does_not_repeat_it() {
    let folder =
        Folder::with(&[("AGENTS.md", "# Rules\nUse postgres://app:Zq81xKp0Lm3v@db/app\n")]);
    let report = folder.check();
    assert_eq!(only(&report.warnings, "secret").line, 2);
    assert!(!format!("{:?}", report.warnings).contains("Zq81"));
}

#[test]
fn context_is_compared_with_the_host() {
    let folder = Folder::full();
    folder.put("CONTEXT.md", "- **OS:** linux\n");
    assert_ready(&folder.check());
    folder.put("CONTEXT.md", "| Field | Value |\n|-|-|\n| OS | macOS 15 |\n");
    assert_eq!(only(&folder.check().warnings, "macOS 15").line, 3);
}

#[test]
fn discovery_gives_names_and_no_secrets() {
    let servers = r#"{"mcpServers": {"db": {"command": "x", "env": {"K": "hush"}},
        "web": {"type": "http", "url": "http://me:hush@localhost/mcp?key=hush"}}}"#;
    let folder = Folder::with(&[
        ("AGENTS.md", "Hello"),
        (".mcp.json", servers),
        ("agents.json", "{\n  oops"),
        ("skills/t/SKILL.md", "---\nname: tides\n---\nRead the gauge."),
    ]);
    let report = folder.check();
    let found = &report.stages[5].findings;
    assert!(found.contains(&"MCP servers: db (stdio), web (http, localhost)".into()), "{found:?}");
    assert!(found.contains(&"Skills: tides".into()));
    assert_eq!(only(&report.warnings, "not valid JSON").line, 2);
}

#[test]
fn inputs_are_watched_and_outputs_are_not() {
    let report = Folder::full().init();
    assert!(
        ["SOUL.md", "LEARNINGS.md", ".mcp.json"].iter().all(|path| report.watched.contains(*path))
    );
    assert!(["INIT.md", "app/AGENTS.md", "skills/a/SKILL.md"].iter().all(is_relevant));
    assert!(
        !["logs/events.jsonl", "node_modules/a/AGENTS.md", "src/main.rs"].iter().any(is_relevant)
    );
}

#[test]
fn an_objective_typed_another_way_is_the_same_objective() {
    let folder = Folder::full();
    for path in ["STATE.md", "PLAN.md"] {
        folder.edit(path, "the spring", "the café's");
    }
    folder.init();
    folder.edit("STATE.md", "café's", "cafe\u{301}’s");
    let report = folder.check();
    assert_ready(&report);
    assert_eq!(report.working_on, None);
}
