use super::*;

#[test]
fn the_brief_offers_wiped_work_and_its_command_brings_it_back_and_can_be_undone() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "staged\n");
    shop.git("add README.md").ok();
    shop.write("README.md", "staged\nand more\n");
    shop.write("src/new.bin", [0, 159, 146, 150]);
    let (changed, work) = (status(&shop), checkpoint(&shop, "refunds"));
    assert!(!brief(&shop).contains("restore"));

    wipe(&shop);
    assert_has!(brief(&shop), "changes to 2 file(s)", &format!("`baton work restore {work}`"));
    let dry_run = || shop.baton("work restore --dry-run").arg(&work);
    assert_has!(dry_run().ok(), "+and more", "Binary file src/new.bin");
    let shown_to_agent = dry_run().env("CLAUDECODE", "1").ok();
    assert!(shown_to_agent.contains("README.md") && !shown_to_agent.contains("and more"));
    assert_eq!(status(&shop), "");

    let restored = shop.folder("docs").baton("work restore").arg(&work).json();
    assert_eq!((status(&shop), shop.read("README.md")), (changed, "staged\nand more\n".to_owned()));
    assert_eq!(std::fs::read(shop.path.join("src/new.bin")).unwrap(), [0, 159, 146, 150]);
    assert!(!brief(&shop).contains("restore"));
    assert_has!(shop.baton("work restore").ok(), "Nothing to do");

    shop.baton("work restore").arg(restored.text("undo_snapshot_id")).ok();
    assert_eq!(status(&shop), "");
}

#[test]
fn other_changes_are_left_alone_and_the_files_can_be_had_in_a_new_folder_or_a_clone() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "mine");
    shop.write("notes.txt", "notes");
    let work = checkpoint(&shop, "refunds");
    wipe(&shop);
    shop.write("README.md", "another's");

    shop.baton("work restore")
        .arg(&work)
        .refused()
        .is("CONFLICT")
        .names("README.md")
        .names("--into");
    assert_eq!(status(&shop), " M README.md\n");
    shop.baton("work restore --into ../saved").arg(&work).ok();
    assert_eq!(shop.read("../saved/README.md"), "mine");
    shop.baton("work restore --into ../saved").arg(&work).refused().is("INVALID_ARGUMENT");
    shop.baton("work restore --only notes.txt").arg(&work).ok();
    assert_eq!([shop.read("README.md"), shop.read("notes.txt")], ["another's", "notes"]);

    let clone = shop.sandbox.clone_repo(&shop.path, "clone");
    clone.baton("work restore").arg(&work).ok();
    assert_eq!(clone.read("README.md"), "mine");
}

#[test]
fn a_discarding_command_waits_for_a_snapshot_and_what_it_took_comes_back() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "the person's edit\n");
    shop.write("notes.txt", "untracked, and so spared");
    assert_eq!(propose(&shop, "git status"), "");
    shop.baton("work restore").refused().is("NOT_FOUND");

    assert_eq!(propose(&shop, "git checkout ."), "");
    shop.git("checkout .").ok();
    // A later snapshot holds only the file that is still there.
    checkpoint(&shop, "refunds");
    shop.baton("work restore").ok();
    assert_eq!(shop.read("README.md"), "the person's edit\n");
}

#[test]
fn the_person_is_told_when_a_discarding_command_has_no_snapshot() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "edit");
    let work = checkpoint(&shop, "refunds");
    shop.write("dump.sql", vec![b'x'; (8 << 20) + 1]);
    assert_has!(propose(&shop, "git clean -fd"), "systemMessage", "dump.sql", "over 8 MiB");
    assert_eq!(propose(&shop, "rm README.md"), "");

    shop.write(".git/index", "damaged");
    assert_has!(propose(&shop, "git reset --hard"), "systemMessage", "no snapshot was taken");
    let saved = shop.baton("work restore --into ../saved").arg(work).ok();
    assert_has!(saved, "The last attempt", "failed", "dump.sql");
}

#[test]
fn a_conversation_that_was_cut_off_without_a_hook_is_kept_when_it_is_found() {
    let shop = sandbox().repo("shop");
    shop.baton("setup claude --yes").ok();
    shop.chat(1).asks("Add refunds to the checkout page").edits("refund.rs").hits_rate_limit();
    let (edit, id) =
        (shop.read("refund.rs"), shop.call("resume", json!({}))["conversation_id"].clone());
    eventually("the snapshot is stored", || {
        shop.baton("work restore --list").output().status.success()
    });
    wipe(&shop);
    assert_has!(brief(&shop), "`baton work restore sn_");
    shop.baton("work restore").arg(id.as_str().unwrap()).ok();
    assert_eq!(shop.read("refund.rs"), edit);
}

#[test]
fn an_agent_restores_only_what_it_may_read() {
    let shop = sandbox().repo("shop");
    shop.write("README.md", "edit");
    let work = checkpoint(&shop, "refunds");
    let id = snapshots(&shop, &work)[0].text("snapshot_id").to_owned();
    wipe(&shop);
    let as_gemini = |project: &Folder, id: &str| {
        project.baton(&format!("work restore {id}")).env("GEMINI_CLI", "1")
    };
    as_gemini(&shop.sandbox.repo("blog"), &format!("{id} --into out"))
        .refused()
        .is("CAPABILITY_DENIED");

    shop.baton("sharing off").ok();
    for id in [&*id, &work, ""] {
        as_gemini(&shop, id).refused();
    }
    shop.baton("sharing on").ok();
    as_gemini(&shop, &work).ok();
    assert_eq!(shop.read("README.md"), "edit");
}

#[test]
fn undoing_a_restore_spares_a_file_that_the_restore_only_stopped_ignoring() {
    let shop = sandbox().repo("shop");
    shop.write(".gitignore", "data/\n");
    shop.commit("Ignore data");
    shop.write(".gitignore", "");
    let work = checkpoint(&shop, "refunds");
    wipe(&shop);
    shop.write("data/people.csv", "the only copy");
    let restored = shop.baton("work restore").arg(work).json();
    shop.baton("work restore").arg(restored.text("undo_snapshot_id")).ok();
    assert_eq!([status(&shop), shop.read("data/people.csv")], ["", "the only copy"]);
}

#[test]
fn a_command_that_reaches_into_another_repository_has_that_one_kept() {
    let shop = sandbox().repo("shop");
    let blog = shop.sandbox.repo("blog");
    blog.write("README.md", "a draft");
    assert_eq!(propose(&shop, "cd ../blog && git reset --hard"), "");
    wipe(&blog);
    shop.baton("work restore").refused().is("NOT_FOUND");
    blog.baton("work restore").ok();
    assert_eq!(blog.read("README.md"), "a draft");
}

#[test]
fn the_work_in_a_deleted_repository_comes_back_in_a_new_clone_at_its_place() {
    let origin = sandbox().repo("origin");
    let shop = origin.sandbox.clone_repo(&origin.path, "shop");
    shop.write("README.md", "edit");
    propose(&shop, "rm -rf ../shop");
    std::fs::remove_dir_all(&shop.path).unwrap();
    origin.folder("..").baton("work restore").refused().names("clone it to the same folder");

    let shop = origin.sandbox.clone_repo(&origin.path, "shop");
    shop.baton("work restore").ok();
    assert_eq!(shop.read("README.md"), "edit");
}
