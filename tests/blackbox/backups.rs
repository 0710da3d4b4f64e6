//! A backup can be restored, and never overwrites a more complete backup. Damaged artefacts are reported whenever they
//! would be copied out of the store.

use std::fs;
use std::path::{Path, PathBuf};

use crate::prelude::*;

const LOG: &str = "a line of a long log\n";

fn state(folder: &Folder, value: &str) -> String {
    let fact = json!({ "entity": "api", "key": value, "value": value });
    folder.call("store_fact", fact).text("fact_id").to_owned()
}

fn values(folder: &Folder) -> Value {
    folder.call("query_facts", json!({ "entity": "api" }))["rows"].take()
}

fn park(folder: &Folder, text: &str) -> String {
    folder.baton("artefact put").stdin(text).ok().trim().to_owned()
}

fn read(folder: &Folder, id: &str) -> Cmd {
    folder.baton("artefact get").arg(id)
}

fn blob(folder: &Folder, id: &str) -> PathBuf {
    folder.sandbox.data().join("blobs").join(&id["art_".len()..])
}

/// Flips one bit where `text` first occurs, and leaves the time of modification as it was.
fn flip(file: &Path, text: &str) {
    let (mut bytes, modified) =
        (fs::read(file).unwrap(), file.metadata().unwrap().modified().unwrap());
    let at = bytes.windows(text.len()).position(|part| part == text.as_bytes()).unwrap();
    bytes[at] ^= 1;
    fs::write(file, bytes).unwrap();
    fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
}

/// Runs `backup` or `export` into a separate folder. Returns what it printed, and that folder's files, sorted.
fn save(folder: &Folder, command: &str) -> (String, Vec<PathBuf>) {
    let shelf = folder.folder(folder.sandbox.path("shelf")).path;
    let said = folder.baton(command).arg(shelf.join("nightly")).ok();
    let mut files = Vec::from_iter(fs::read_dir(shelf).unwrap().map(|file| file.unwrap().path()));
    files.sort();
    (said, files)
}

/// Runs a command that must fail, and returns what it printed.
fn failure(command: Cmd) -> String {
    let output = command.output();
    assert!(!output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_store_that_was_lost_does_not_overwrite_its_only_copy() {
    for (command, way_back) in [("backup", "restore --yes"), ("export", "import --trust")] {
        let home = sandbox().home();
        state(&home, "precious");
        save(&home, command);
        home.sandbox.stop();
        fs::remove_dir_all(home.sandbox.data()).unwrap();
        home.sandbox.configure("port = 0\n");

        let (said, files) = save(&home, &format!("{command} --force"));
        assert_eq!(files.len(), 2, "{said}");
        assert_has!(said, &format!("kept as {}", files[1].display()));
        assert_eq!(save(&home, command).1, files);
        home.baton(way_back).arg(&files[1]).ok();
        assert_has!(values(&home), "precious");
    }
}

#[test]
fn a_file_is_replaced_by_one_that_lacks_only_what_was_erased() {
    for command in ["backup", "export"] {
        let repo = project();
        let erased = [state(&repo, "zanzibarquux"), park(&repo, "zanzibarquux")];
        save(&repo, command);
        erased.iter().for_each(|id| drop(repo.baton("erase --yes").arg(id).ok()));
        state(&repo, "later");
        let (said, files) = save(&repo, command);
        assert_eq!(files.len(), 1, "{said}");
        assert!(repo.folder(repo.sandbox.path("shelf")).files_holding("zanzibarquux").is_empty());
    }
}

#[test]
fn an_export_of_one_project_keeps_the_export_of_everything() {
    let repo = project();
    state(&repo.sandbox.repo("payroll"), "salaries");
    let fact = state(&repo, "port");
    save(&repo, "export");
    let (_, files) = save(&repo, "export --workspace .");
    assert_eq!(repo.folder(repo.sandbox.path("shelf")).files_holding("salaries"), files[1..]);
    assert_has!(repo.baton("erase --yes").arg(fact).ok(), ".kept-");
}

#[test]
fn a_damaged_blob_is_named_and_left_out_and_its_sound_copy_is_kept() {
    let repo = project();
    let (damaged, sound) = (park(&repo, LOG), park(&repo, "another"));
    save(&repo, "backup");
    flip(&blob(&repo, &damaged), "long");

    repo.baton("doctor").ok();
    for said in [failure(repo.baton("verify")), failure(repo.baton("doctor --verify"))] {
        assert_has!(said, &damaged, "park the original again");
        assert_lacks!(said, &sound);
    }
    let (said, files) = save(&repo, "backup");
    assert_has!(said, &damaged, "1 artefact", "kept as");

    let next = sandbox().home();
    assert_has!(next.baton("restore --yes").arg(&files[0]).ok(), &damaged);
    assert_eq!(read(&next, &sound).ok(), "another");
    assert_has!(next.baton("verify").ok(), &damaged);
    next.baton("restore --yes").arg(&files[1]).ok();
    assert_eq!(read(&next, &damaged).ok(), LOG);

    park(&repo, LOG);
    repo.baton("verify").ok();
}

#[test]
fn a_backup_that_has_a_deleted_blob_is_kept() {
    let repo = project();
    let id = park(&repo, LOG);
    save(&repo, "backup");
    fs::remove_file(blob(&repo, &id)).unwrap();
    assert_eq!(save(&repo, "backup").1.len(), 2);
}

#[test]
fn a_backup_with_a_damaged_artefact_restores_everything_else() {
    let home = sandbox().home();
    state(&home, "precious");
    let texts = ["first artefact", "second artefact"];
    let ids = texts.map(|text| park(&home, text));
    for (damaged, sound) in [(0, 1), (1, 0)] {
        // Corrupt the artefact first in its contents, and then in its tar header.
        for place in [texts[damaged].to_owned(), ids[damaged].replace("art_", "blobs/")] {
            let (_, files) = save(&home, "backup");
            flip(&files[0], &place);
            let next = sandbox().home();
            next.baton("restore").arg(&files[0]).refused().names(&ids[damaged]);
            assert_has!(next.baton("restore --yes").arg(&files[0]).ok(), &ids[damaged]);
            assert_has!(values(&next), "precious");
            assert_eq!(read(&next, &ids[sound]).ok(), texts[sound]);
            read(&next, &ids[damaged]).refused().is("NOT_FOUND");
        }
    }
}

#[test]
fn a_part_of_a_large_damaged_artefact_is_not_shown() {
    let repo = project();
    let id = park(&repo, &LOG.repeat(850_000));
    let start = json!({ "artefact_id": id, "end_line": 1 });
    assert_has!(repo.call("artefact_get", start.clone()), "long log");
    flip(&blob(&repo, &id), "long");
    repo.refused("artefact_get", start).is("TAMPERED");
}

#[test]
fn a_sync_sends_no_damaged_blob_and_mends_one_from_the_remote() {
    let home = sandbox().home();
    home.baton("sync auto off").ok();
    let sent = park(&home, LOG);
    home.baton("sync init").arg(home.sandbox.path("stick")).ok();
    let unsent = park(&home, "not sent yet");
    flip(&blob(&home, &sent), "long");
    flip(&blob(&home, &unsent), "sent");

    let synced = home.baton("sync").json();
    let remote = &synced["remotes"][0];
    assert_eq!([remote.number("artefacts_received"), remote.number("artefacts_sent")], [1, 0]);
    assert_eq!(synced["damaged_artefacts"], json!([unsent]));
    assert_eq!(read(&home, &sent).ok(), LOG);
    assert_has!(home.baton("sync").ok(), &unsent);

    park(&home, "not sent yet");
    assert_eq!(home.baton("sync").json()["remotes"][0]["artefacts_sent"], 1);
    home.baton("verify").ok();
}

#[test]
fn the_preview_of_a_restore_says_what_it_would_set_aside() {
    let repo = project();
    state(&repo, "old");
    let (_, files) = save(&repo, "backup");
    let preview = || repo.baton("restore").arg(&files[0]).refused();
    preview().names("No newer entry");
    ["new", "newer"].iter().for_each(|value| drop(state(&repo, value)));
    park(&repo, LOG);
    preview().names("3 newer entries (artefact: 1, fact: 2)");
    assert_has!(values(&repo), "newer");
    assert_eq!(repo.baton("restore --yes").arg(&files[0]).json()["newer"]["kinds"]["fact"], 2);
}
