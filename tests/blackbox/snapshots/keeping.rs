use super::*;

#[test]
fn the_last_ten_are_kept_and_so_is_the_only_copy_of_lost_work() {
    let shop = sandbox().repo("shop");
    shop.write("lost.txt", "zanzibar");
    let work = checkpoint(&shop, "refunds");
    wipe(&shop);
    for version in 0..12 {
        shop.write("README.md", format!("version {version}."));
        checkpoint(&shop, "refunds");
    }
    let size = shop.sandbox.status().number("snapshot_bytes");
    checkpoint(&shop, "refunds");
    assert_eq!(shop.sandbox.status().number("snapshot_bytes"), size, "nothing has changed");

    shop.call("tidy", json!({}));
    let stored = ["zanzibar", "version 1.", "version 2."].map(|word| stored_in(&shop, word));
    assert_eq!((stored, snapshots(&shop, &work).len()), ([1, 0, 1], 11));
    wipe(&shop);
    let restored = shop.baton("work restore").arg(&work).json();
    assert_eq!(shop.read("README.md"), "version 11.");
    shop.baton("work restore").arg(restored["lost"][0].text("snapshot_id")).ok();
    assert_eq!(shop.read("lost.txt"), "zanzibar");
}

#[test]
fn ignored_files_and_credentials_are_in_no_snapshot_even_when_the_ignore_rule_is_lost() {
    let shop = sandbox().repo("shop");
    shop.write(".gitignore", "data/\n");
    shop.write("data/people.csv", "quetzal");
    shop.write(".env", "TOKEN=xylophone");
    let work = checkpoint(&shop, "refunds");
    shop.git("clean -f .gitignore").ok();

    let restored = shop.baton("work restore").arg(&work).json();
    assert_has!(restored["notices"].to_string(), ".env", "credentials");
    shop.baton("work restore").arg(restored.text("undo_snapshot_id")).ok();
    checkpoint(&shop, "refunds");
    assert_eq!([shop.read("data/people.csv"), shop.read(".env")], ["quetzal", "TOKEN=xylophone"]);
    assert_eq!(["quetzal", "xylophone"].map(|word| stored_in(&shop, word)), [0, 0]);
}

#[test]
fn erasing_work_takes_its_snapshots_and_leaves_what_other_work_holds() {
    let shop = sandbox().repo("shop");
    shop.write("shared.txt", "marimba");
    let other = checkpoint(&shop, "search");
    shop.write("zanzibar.txt", "quetzal");
    let work = checkpoint(&shop, "refunds");
    shop.write("later.txt", "xylophone");
    propose(&shop, "git clean -fd");
    wipe(&shop);
    shop.baton("work restore").arg(&work).ok();
    wipe(&shop);

    assert_has!(shop.baton("erase --yes").arg(&work).ok(), "snapshots");
    assert_eq!(["zanzibar", "quetzal", "xylophone"].map(|word| stored_in(&shop, word)), [0; 3]);
    shop.baton("work restore --into ../saved").arg(&other).ok();
    assert_eq!(shop.read("../saved/shared.txt"), "marimba");

    shop.baton("erase --yes").arg(snapshots(&shop, &other)[0].text("snapshot_id")).ok();
    assert_eq!(stored_in(&shop, "marimba"), 0);
}

#[test]
fn snapshots_are_in_no_backup_and_outlast_restoring_one() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "zanzibar");
    let (work, backups) = (checkpoint(&shop, "refunds"), shop.folder("../backups"));
    wipe(&shop);
    backups.baton("backup store.tar").ok();
    assert!(backups.files_holding("zanzibar").is_empty());
    backups.baton("restore store.tar --yes").ok();
    shop.call("tidy", json!({}));
    shop.baton("work restore").arg(work).ok();
    assert_eq!(shop.read("README.md"), "zanzibar");
}

#[test]
fn turned_off_nothing_is_kept() {
    let shop = sandbox().repo("shop");
    shop.sandbox.status();
    shop.sandbox.configure("port = 0\nsnapshots.enabled = false\n");
    shop.write("README.md", "zanzibar");
    let work = checkpoint(&shop, "refunds");
    assert_eq!(propose(&shop, "git checkout ."), "");
    assert_eq!(stored_in(&shop, "zanzibar"), 0);
    shop.baton("work restore").arg(work).refused().names("snapshots.enabled");
}

#[test]
fn work_that_is_lost_again_after_a_restore_is_still_listed_as_lost() {
    let shop = sandbox().repo("shop");
    shop.write("lost.txt", "zanzibar");
    let work = checkpoint(&shop, "refunds");
    wipe(&shop);
    shop.baton("work restore").ok();
    wipe(&shop);
    shop.write("README.md", "other work");
    checkpoint(&shop, "refunds");
    for id in ["", &work] {
        assert_eq!(snapshots(&shop, id).iter().filter(|it| it["lost_files"] == 1).count(), 1);
    }
}

#[test]
fn a_busy_second_worktree_hides_nothing_and_its_snapshots_are_listed_once_it_is_removed() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "mine");
    checkpoint(&shop, "refunds");
    wipe(&shop);
    shop.git("worktree add -b second ../second").ok();
    let second = shop.folder("../second");
    let agent = second.agent("claude");
    for version in 0..51 {
        second.write("README.md", format!("version {version}"));
        let task = format!("task {}", version / 10);
        agent.call(
            "session_checkpoint",
            json!({ "session_id": task, "token_budget": 800, "objective": task }),
        );
    }
    snapshots(&second, "");
    drop(agent);
    assert_eq!(snapshots(&shop, "").len(), 1);

    shop.git("worktree remove --force ../second").ok();
    assert_eq!(snapshots(&shop, "")[0]["branch"], "second");
    shop.baton("work restore").ok();
    assert_eq!(shop.read("README.md"), "mine");
}

#[test]
fn credentials_that_are_only_marked_for_adding_are_in_no_snapshot() {
    let shop = sandbox().repo("shop");
    shop.write(".env", "TOKEN=xylophone");
    shop.git("add --intent-to-add .").ok();
    checkpoint(&shop, "refunds");
    assert_eq!(stored_in(&shop, "xylophone"), 0);
}
