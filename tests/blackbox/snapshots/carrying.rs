use std::path::{Path, PathBuf};

use super::*;

/// Clones of one project on two paired machines, and the stick between them.
fn desk_and_laptop() -> (Folder, Folder, PathBuf) {
    let origin = sandbox().repo("shop");
    let desk = origin.sandbox.clone_repo(&origin.path, "desk");
    let (laptop, stick) =
        (sandbox().clone_repo(&origin.path, "laptop"), desk.sandbox.path("stick"));
    [&desk, &laptop].iter().for_each(|machine| drop(machine.baton("sync auto off").ok()));
    crate::sync::pair(&desk, &laptop, &stick);
    desk.baton("setup claude --yes").ok();
    (desk, laptop, stick)
}

fn sync(machines: &[&Folder]) {
    machines.iter().for_each(|machine| drop(machine.baton("sync").ok()));
}

fn parts_on(stick: &Path) -> usize {
    let folders = std::fs::read_dir(stick.join("baton-sync")).unwrap().flatten();
    let files = folders.flat_map(|folder| std::fs::read_dir(folder.path()).unwrap().flatten());
    files.filter(|file| file.path().extension().is_some_and(|it| it == "part")).count()
}

#[test]
fn work_stopped_at_the_desk_goes_on_on_the_laptop_only_with_carry_on() {
    let (desk, laptop, stick) = desk_and_laptop();
    desk.write("refund.rs", "committed, and not pushed");
    let unpushed = desk.commit("Add refunds");
    desk.write("notes.txt", "zanzibar");
    let (chat, claude) = (desk.chat(1), desk.agent("claude"));
    chat.asks("Add refunds to the checkout page");
    let saved = chat.checkpoints(&claude, json!({ "objective": "Add refunds" }));
    chat.asks("Also round to the quetzal, please, everywhere in the shop")
        .edits("round.rs")
        .hits_rate_limit();

    sync(&[&desk, &laptop]);
    assert_has!(brief(&laptop), "Add refunds", "carry is off", "`baton sync carry on`");
    assert_eq!(["zanzibar", "quetzal"].map(|word| stored_in(&laptop, word)), [0, 0]);
    assert_eq!(parts_on(&stick), 0);

    desk.baton("sync carry on").ok();
    sync(&[&desk, &laptop]);
    assert_lacks!(desk.baton("sync").ok(), "sent");
    let command = format!("`baton work restore {}`", saved.text("work_id"));
    assert_has!(brief(&laptop), "quetzal", "1 unpushed commit", &command);
    let main = laptop.git("rev-parse main").ok();
    assert_has!(laptop.baton("work restore").ok(), "new branch baton-main");
    assert_eq!(laptop.git("rev-parse HEAD main").ok(), format!("{unpushed}\n{main}"));
    assert_eq!(status(&laptop), status(&desk));
    assert_eq!(
        [laptop.read("notes.txt"), laptop.read("round.rs")],
        ["zanzibar".into(), desk.read("round.rs")]
    );
    let handed = laptop.baton("continue --print").ok();
    assert!(handed.contains("quetzal") && !handed.contains("work restore"), "{handed}");

    let exported = desk.folder("../exports");
    exported.baton("export all.jsonl").ok();
    exported.baton("verify all.jsonl").ok();
    assert!(exported.files_holding("quetzal").is_empty());

    desk.baton("erase --yes").arg(saved.text("work_id")).ok();
    sync(&[&desk, &laptop, &desk]);
    for machine in [&desk, &laptop] {
        assert_eq!(
            ["zanzibar", "quetzal", "notes.txt"].map(|word| stored_in(machine, word)),
            [0; 3]
        );
        machine.baton("verify").ok();
    }
    assert_eq!(parts_on(&stick), 0);
}

#[test]
fn a_cut_off_conversation_travels_and_only_its_latest_state_stays_on_the_remote() {
    let (desk, laptop, stick) = desk_and_laptop();
    desk.baton("sync carry on").ok();
    desk.chat(1).asks("Round every price to the quetzal").edits("round.rs").hits_rate_limit();
    for version in ["first", "second"] {
        desk.write("round.rs", version);
        sync(&[&desk]);
        assert_eq!(parts_on(&stick), 2, "a manifest and a file");
    }
    sync(&[&laptop]);
    // A later snapshot of the laptop's own, with a file that is still there, must not stand in the way.
    laptop.write("scratch.txt", "unrelated");
    propose(&laptop, "rm nothing.txt");
    assert_has!(brief(&laptop), "quetzal", "another device", "baton work restore");
    assert_has!(laptop.baton("search round.rs").ok(), "quetzal");
    assert_has!(laptop.baton("log --all").ok(), "quetzal");
    laptop.baton("work restore").ok();
    assert_eq!(
        (laptop.read("round.rs"), laptop.git("branch").ok()),
        ("second".into(), "* main\n".into())
    );

    let id = laptop.call("resume", json!({}))["conversation_id"].clone();
    assert_has!(laptop.baton("conversation list").ok(), id.as_str().unwrap());
    wipe(&desk);
    let erased = laptop.baton("erase --yes").arg(id.as_str().unwrap()).ok();
    assert_has!(erased, "Not reached: the device first");
    sync(&[&laptop, &desk]);
    assert_eq!([&desk, &laptop].map(|machine| stored_in(machine, "quetzal")), [0, 0]);
    assert_eq!(parts_on(&stick), 0);
}

#[test]
fn keep_local_wins_over_carry_and_turning_carry_off_clears_the_remote() {
    let (desk, laptop, stick) = desk_and_laptop();
    desk.write("notes.txt", "zanzibar");
    checkpoint(&desk, "refunds");
    desk.baton("sync carry on").ok();
    desk.baton("sync keep-local").ok();
    sync(&[&desk, &laptop]);
    assert_eq!((parts_on(&stick), stored_in(&laptop, "notes.txt")), (0, 0));

    desk.baton("sync keep-local --undo").ok();
    sync(&[&desk]);
    assert_eq!(parts_on(&stick), 2);
    desk.baton("sync carry off").ok();
    sync(&[&desk, &laptop]);
    assert_eq!((parts_on(&stick), stored_in(&laptop, "zanzibar")), (0, 0));
}

/// The desk has changed three files, and the laptop has restored them. Both carry.
fn restored_on_the_laptop() -> (Folder, Folder) {
    let (desk, laptop, _) = desk_and_laptop();
    [&desk, &laptop].iter().for_each(|machine| drop(machine.baton("sync carry on").ok()));
    for file in ["README.md", "src/refund.rs", "scratch.txt"] {
        desk.write(file, "desk\n");
    }
    desk.git("add src").ok();
    checkpoint(&desk, "refunds");
    let sent = desk.baton("sync").ok();
    assert!(sent.contains("snapshot files") && !sent.contains("artefact"), "{sent}");
    sync(&[&laptop]);
    laptop.baton("work restore").ok();
    (desk, laptop)
}

#[test]
fn work_that_comes_back_brings_the_desk_up_to_date_and_spares_what_was_done_there_since() {
    let (desk, laptop) = restored_on_the_laptop();
    laptop.write("README.md", "desk\nlaptop\n");
    std::fs::remove_file(laptop.path.join("scratch.txt")).unwrap();
    sync(&[&laptop, &desk]);
    assert_has!(brief(&desk), "changes to 1 file(s)", "baton work restore");

    desk.write("README.md", "desk\nand later\n");
    desk.baton("work restore").refused().is("CONFLICT").names("README.md");
    desk.write("README.md", "desk\n");
    let before = status(&desk);
    let restored = desk.baton("work restore").json();
    assert_eq!((status(&desk), desk.read("README.md")), (status(&laptop), "desk\nlaptop\n".into()));
    assert_lacks!(brief(&desk), "baton work restore");

    desk.baton("work restore").arg(restored.text("undo_snapshot_id")).ok();
    assert_eq!((status(&desk), desk.read("README.md")), (before, "desk\n".into()));
}

#[test]
fn changes_that_were_committed_on_the_laptop_make_way_for_that_commit() {
    let (desk, laptop) = restored_on_the_laptop();
    laptop.write("src/refund.rs", "laptop\n");
    laptop.commit("Add refunds");
    laptop.write("README.md", "desk\nlaptop\n");
    sync(&[&laptop, &desk]);

    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let (before, hook) =
            (status(&desk), desk.write(".git/hooks/post-checkout", "#!/bin/sh\nexit 1\n"));
        std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o755)).unwrap();
        desk.baton("work restore").refused().names("Nothing was changed");
        assert_eq!((status(&desk), desk.read("src/refund.rs")), (before, "desk\n".into()));
        std::fs::remove_file(hook).unwrap();
    }
    assert_has!(desk.baton("work restore").ok(), "new branch baton-main");
    assert_eq!(status(&desk), " M README.md\n");
    assert_eq!(
        [desk.read("README.md"), desk.read("src/refund.rs")],
        ["desk\nlaptop\n", "laptop\n"]
    );
}

#[test]
fn a_later_state_from_the_desk_replaces_the_one_that_was_restored_before() {
    let (desk, laptop) = restored_on_the_laptop();
    desk.write("README.md", "desk\nand later\n");
    sync(&[&desk, &laptop]);
    laptop.baton("work restore").ok();
    assert_eq!(laptop.read("README.md"), "desk\nand later\n");
}

#[test]
fn a_file_that_the_laptop_only_began_to_ignore_stays_on_the_desk() {
    let (desk, laptop) = restored_on_the_laptop();
    laptop.write(".gitignore", "scratch.txt\n");
    sync(&[&laptop, &desk]);
    for _ in 0..2 {
        desk.baton("work restore").ok();
        assert_eq!(
            [desk.read(".gitignore"), desk.read("scratch.txt")],
            ["scratch.txt\n", "desk\n"]
        );
    }
}
