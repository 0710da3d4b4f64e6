//! The tree is called unchanged only when it is, and a file changed only when it has.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::time::{Duration, UNIX_EPOCH};

use super::*;

/// Gives a file another modification time, which makes git read it again.
fn touch(folder: &Folder, name: &str) {
    let file = File::options().write(true).open(folder.path.join(name)).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(1_000_000)).unwrap();
}

#[test]
fn an_edit_in_a_submodule_or_a_nested_repository_is_seen() {
    let repo = project();
    let (lib, nested) = (add_submodule(&repo), repo.sandbox.repo("shop/nested"));
    git(&repo, "config submodule.lib.ignore all");
    leave_work(&repo);
    assert_has!(brief(&repo), AS_LEFT);
    lib.write("README.md", "One");
    assert_has!(brief(&repo), "New uncommitted changes: \"lib\"");

    leave_work(&repo);
    assert_has!(brief(&repo), AS_LEFT);
    lib.write("README.md", "Two");
    nested.commit("Empty");
    assert_has!(brief(&repo), "Changed since: \"lib\", \"nested\"");
    git(&lib, "restore README.md");
    assert_has!(brief(&repo), "Uncommitted work is no longer there: \"lib\"");
}

#[test]
fn staged_changes_are_compared() {
    let repo = project();
    repo.write("README.md", "Staged");
    git(&repo, "add README.md");
    repo.write("README.md", "Not staged");
    leave_work(&repo);
    assert_has!(brief(&repo), AS_LEFT);
    git(&repo, "reset");
    assert_has!(brief(&repo), "No longer staged: \"README.md\"");
    git(&repo, "add README.md");
    assert_has!(brief(&repo), "Now staged: \"README.md\"");
    git(&repo, "commit -m Done");
    assert_lacks!(brief(&repo), "No longer staged", "Now staged");
}

#[test]
fn a_change_of_mode_or_of_a_links_target_is_seen() {
    let repo = project();
    repo.write("run.sh", "true");
    symlink("nowhere", repo.path.join("link")).unwrap();
    leave_work(&repo);
    repo.run("chmod", "+x run.sh").ok();
    repo.run("ln", "-sfn elsewhere link").ok();
    assert_has!(brief(&repo), "Changed since: \"link\", \"run.sh\"");
}

#[test]
fn a_large_file_is_compared_by_its_contents() {
    let repo = project();
    repo.write("data.bin", vec![1; 3 << 20]);
    leave_work(&repo);
    touch(&repo, "data.bin");
    assert_has!(brief(&repo), AS_LEFT);
    repo.write("data.bin", vec![2; 3 << 20]);
    assert_has!(brief(&repo), "Changed since: \"data.bin\"");
}

#[test]
fn a_file_that_git_is_told_to_overlook_is_not_called_unchanged() {
    for flag in ["--assume-unchanged", "--skip-worktree"] {
        let repo = project();
        git(&repo, &format!("update-index {flag} README.md"));
        leave_work(&repo);
        assert_has!(brief(&repo), AS_LEFT);
        repo.write("README.md", "Edited unseen");
        let told = brief(&repo);
        assert_has!(told, "Not checked: files that git is set not to look at");
        assert_lacks!(told, AS_LEFT);
    }
}

/// A project whose file `model.bin` is committed through a filter that turns it into `stored`.
fn with_filtered_file(driver: &str, stored: &str) -> Folder {
    let repo = project();
    let stored = repo.sandbox.home().write("stored", stored);
    let clean = format!("cat >/dev/null; cat '{}'", stored.display());
    repo.git(&format!("config filter.{driver}.clean")).arg(clean).ok();
    repo.write(".gitattributes", format!("*.bin filter={driver}\n"));
    repo.write("model.bin", "abc");
    repo.commit("Add a model");
    repo
}

#[test]
fn a_git_lfs_file_is_changed_only_when_it_has_changed() {
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize 3\n");
    let repo = with_filtered_file("lfs", &pointer);
    leave_work(&repo);
    touch(&repo, "model.bin");
    assert_has!(brief(&repo), AS_LEFT);
    repo.write("model.bin", "abd");
    assert_has!(brief(&repo), "New uncommitted changes: \"model.bin\"");
}

#[test]
fn a_file_behind_another_filter_is_not_called_changed() {
    let repo = with_filtered_file("crypt", "Encrypted");
    touch(&repo, "model.bin");
    git(&repo, "update-index --refresh");
    leave_work(&repo);
    repo.write("model.bin", "abc");
    let told = brief(&repo);
    assert_has!(told, "Not checked: the contents of \"model.bin\"");
    assert_lacks!(told, "New uncommitted changes", AS_LEFT);
}

#[test]
fn a_reftable_repository_has_a_branch() {
    for format in ["sha1", "sha256"] {
        let repo = crate::conversations::connected().sandbox.home().folder("tables");
        // Git has known this format since 2.45.
        git(&repo, &format!("init --ref-format=reftable --object-format={format}"));
        repo.commit("Start");
        git(&repo, "switch -c feature/upload; reset HEAD; pack-refs");
        repo.chat(1).asks("Make the uploader retry on 503").edits("upload.rs").hits_rate_limit();
        assert_has!(repo.resume(1000), "On branch \"feature/upload\"");
        git(&repo, "switch --detach");
        assert_has!(repo.resume(1000), "On a detached head");
    }
}

#[test]
fn what_a_checkpoint_of_release_0_1_did_not_record_is_not_checked() {
    let repo = project();
    repo.write("run.sh", "true");
    let saved = leave_work(&repo);
    assert_has!(brief(&repo), AS_LEFT);

    // The views and the check read this body without verifying it again.
    repo.sandbox.stop();
    let store = rusqlite::Connection::open(repo.sandbox.data().join("baton.db")).unwrap();
    let sql = "UPDATE bodies SET body = json_remove(body, '$.tree.detailed', '$.tree.folder') WHERE body ->> '$.tree.detailed'";
    assert_eq!(store.execute(sql, []).unwrap(), 1, "{saved}");
    drop(store);
    repo.run("chmod", "+x run.sh").ok();
    let told = brief(&repo);
    assert_has!(told, "Not checked: staging, permissions and submodules");
    assert_lacks!(told, AS_LEFT, "Changed since");
    fs::write(repo.path.join("run.sh"), "false").unwrap();
    assert_has!(brief(&repo), "Changed since: \"run.sh\"");
}
