//! Sessions in several clones of an INIT workspace leave git nothing to conflict over.

use super::*;
use crate::init::{furnished, machine};

fn two_clones(origin: &Folder) -> [Folder; 2] {
    origin.commit("Furnish");
    ["desk", "laptop"].map(|name| origin.sandbox.clone_repo(&origin.path, name))
}

fn pull(into: &Folder, from: &Folder) {
    into.git("pull --rebase").arg(&from.path).arg("main").ok();
}

fn edit(folder: &Folder, file: &str, from: &str, to: &str) {
    assert_has!(folder.read(file), from);
    folder.write(file, folder.read(file).replace(from, to));
}

#[test]
fn two_clones_that_start_boot_and_commit_ten_times_merge() {
    let origin = machine().repo("ledger");
    origin.baton("init --adopt --set NEXT_ACTION=Step-0 --set OBJECTIVE=Goal-0").ok();
    let [desk, laptop] = two_clones(&origin);
    for round in 0..10 {
        for (clone, field) in [(&desk, "Step"), (&laptop, "Goal")] {
            chat(clone, "claude").start().unwrap();
            clone.baton("boot").ok();
            assert_eq!(clone.git("status --porcelain").ok(), "");
            edit(
                clone,
                "STATE.md",
                &format!("\n{field}-{round}\n"),
                &format!("\n{field}-{}\n", round + 1),
            );
            clone.commit("Go on");
        }
    }
    pull(&desk, &laptop);
    assert_has!(desk.read("STATE.md"), "Step-10", "Goal-10");
    let log = desk.read("logs/events.jsonl");
    let runs = |event: &str| log.matches(&format!(r#""event":"{event}""#)).count();
    assert_eq!([runs("init"), runs("boot")], [10, 10]);
}

#[test]
fn what_init_writes_in_two_clones_merges() {
    let origin = machine().repo("ledger");
    origin.baton("init --adopt --set OBJECTIVE=Audit").ok();
    edit(&origin, "STATE.md", "\nAudit\n", "\nPayroll\n");
    origin.git("add --all").ok();
    origin.git("commit --message Payroll --date 2026-01-01T00:00:00Z").ok();
    let [desk, laptop] = two_clones(&origin);
    edit(&desk, "IDENTITY.md", "{{AGENT_NAME}}", "Wren");
    edit(&laptop, "USER.md", "{{USER_NAME}}", "The office");
    let mut last_second = 0;
    for clone in [&desk, &laptop] {
        eventually("the clock moves on", || jiff::Timestamp::now().as_second() > last_second);
        assert_has!(clone.baton("init").json()["written"], "SNAPSHOT.md");
        last_second = jiff::Timestamp::now().as_second();
        clone.commit("Run INIT");
    }
    pull(&desk, &laptop);
    desk.baton("init").ok();
    assert_eq!(desk.git("status --porcelain").ok(), "");
}

#[test]
fn a_log_that_git_tracks_is_left_alone() {
    let repo = furnished(machine().repo("ledger"));
    repo.write("logs/events.jsonl", "{}\n");
    repo.commit("Furnish");
    chat(&repo, "claude").start().unwrap();
    repo.baton("boot").ok();
    assert_eq!(repo.git("status --porcelain").ok(), "");
    assert_eq!(repo.read("logs/local/events.jsonl").lines().count(), 2);
}

#[test]
fn batons_own_writes_are_not_the_agents_changes() {
    let repo = furnished(machine().repo("ledger"));
    repo.commit("Furnish");
    let copy = |number| repo.write(&format!("snapshots/2026-01-01T00-00-00-{number}.md"), "Copy");
    (0..70).for_each(|number| drop(copy(number)));
    repo.write("tax.rs", "one");
    repo.agent("claude").checkpoint(json!({ "objective": "Close the books" }));
    (70..140).for_each(|number| drop(copy(number)));
    repo.baton("init").ok();
    repo.write("tax.rs", "two");
    repo.write("vat.rs", "new");
    let brief = repo.agent("codex").resume(1000);
    assert_has!(brief, "tax.rs", "vat.rs");
    assert_lacks!(brief, "snapshots/", "SNAPSHOT.md", "not compared", "behind");
}
