use super::super::boot;
use super::*;

#[test]
fn a_doubt_that_init_cannot_remove_sends_the_agent_there_once() {
    type Spoil = fn(&Folder);
    let spoilers: [(i64, Spoil); 4] = [
        (8, |_| {}),
        (0, |folder| folder.edit("STATE.md", "Status\n\nREADY", "Status\n\nBLOCKED")),
        (0, |folder| folder.edit("SNAPSHOT.md", NOW, "last spring")),
        (0, |folder| folder.put("TASKS.md", POISON)),
    ];
    for (days, spoil) in spoilers {
        let folder = Folder::full();
        folder.init();
        spoil(&folder);
        assert!(boot(folder.root(), &writing(days)).needs_init);
        assert_eq!(run(folder.root(), &writing(days)).status, Status::ReadyWithWarnings);
        let wake = boot(folder.root(), &writing(days));
        assert!(!wake.needs_init && !wake.doubts.is_empty(), "{wake:#?}");
    }
}

#[test]
fn a_workspace_that_init_never_writes_to_is_not_sent_there() {
    let folder = Folder::full();
    folder.remove("INIT.md");
    let wake = boot(folder.root(), &after_days(8));
    assert!(only(&wake.doubts, "stale").fix.contains("timestamp") && !wake.needs_init);
}

#[test]
fn boot_and_init_give_one_objective_whether_or_not_the_plan_is_listed() {
    let folder = Folder::full();
    folder.put("PLAN.md", "## Goal\n\nChart the estuary\n");
    for _ in 0..2 {
        let (report, wake) = (folder.check(), boot(folder.root(), &after_days(0)));
        assert_eq!(wake.objective.as_deref(), Some("Chart the estuary"));
        assert_eq!(wake.working_on.as_deref(), Some("Publish the spring tables"));
        assert_eq!((report.objective, report.working_on), (wake.objective, wake.working_on));
        folder.put("AGENTS.md", "## Load order\n1. STATE.md\n");
    }
}
