use std::fs;

use baton_log::{Draft, Id};

use super::*;
use crate::testing::copy_tree;

/// Stores and syncs one fact, and returns the path of the pack file that holds it.
fn send(machine: &Machine, remote: &Path, key: &str) -> PathBuf {
    let before = files(remote, "pack");
    machine.state(key, key);
    machine.sync();
    files(remote, "pack").into_iter().find(|pack| !before.contains(pack)).unwrap()
}

fn reason_for(report: &Value, file: &Path) -> String {
    let mut unread = report["unread"].as_array().unwrap().iter();
    let named = unread.find(|one| file.ends_with(one["file"].as_str().unwrap()));
    named.unwrap_or_else(|| panic!("{file:?} is not in {report}"))["reason"].to_string()
}

#[test]
fn bad_packs_are_refused_by_name_while_the_rest_goes_through_and_their_writer_replaces_them() {
    let ((remote, [a, b, c]), (elsewhere, [outsider])) = (paired_devices(), paired_devices());
    let remote = remote.path();
    let (cut, after_gap, sound) =
        (send(&a, remote, "one"), send(&a, remote, "two"), send(&c, remote, "three"));
    let bytes = fs::read(&cut).unwrap();
    fs::write(&cut, &bytes[..bytes.len() / 2]).unwrap();
    let (folder, foreign) = (cut.parent().unwrap(), send(&outsider, elsewhere.path(), "four"));
    let [replayed, planted] = [&sound, &foreign].map(|pack| {
        fs::copy(pack, folder.join(pack.file_name().unwrap())).unwrap();
        folder.join(pack.file_name().unwrap())
    });
    let oversized = folder.join("000009-huge.pack");
    fs::File::create(&oversized).unwrap().set_len(baton_sync::LARGEST_FILE + 1).unwrap();
    copy_tree(elsewhere.path(), remote);

    let report = b.sync();
    let foreign = remote.join(foreign.strip_prefix(elsewhere.path()).unwrap());
    for (file, words) in [
        (&cut, "cut short"),
        (&after_gap, "have not arrived"),
        (&replayed, "another device's folder"),
        (&planted, "does not have"),
        (&oversized, "64 MiB"),
        (&foreign, "not paired"),
    ] {
        assert!(reason_for(&report, file).contains(words), "{report}");
    }
    assert_eq!(b.values(), ["three"]);
    b.digest();

    assert!(reason_for(&a.sync(), &cut).contains("replaced"));
    b.sync();
    assert_eq!(b.values(), ["one", "three", "two"]);
}

#[test]
fn decay_that_leaves_size_and_time_alone_is_found_by_a_check() {
    let (remote, [a, b]) = paired_devices();
    let pack = send(&a, remote.path(), "one");
    let (time, mut bytes) =
        (pack.metadata().unwrap().modified().unwrap(), fs::read(&pack).unwrap());
    bytes[100] ^= 1;
    fs::write(&pack, bytes).unwrap();
    fs::File::options().append(true).open(&pack).unwrap().set_modified(time).unwrap();
    assert!(reason_for(&b.sync(), &pack).contains("altered"));
    a.call("person", "sync", json!({ "check": true }));
    b.sync();
    assert_eq!(b.values(), ["one"]);
}

#[test]
fn a_stick_that_is_away_or_emptied_loses_nothing() {
    let (remote, [a, b]) = paired_devices();
    a.state("port", "8080");
    fs::remove_dir_all(remote.path().join("baton-sync")).unwrap();
    assert_eq!(a.sync()["error"]["code"], "REMOTE_UNAVAILABLE");
    assert_eq!(a.call("person", "sync_status", json!({}))["remotes"][0]["entries_waiting"], 3);
    a.call("person", "sync_add_remote", json!({ "remote": remote.path() }));
    exchange(&[&b, &a]);
    assert_eq!(b.values(), ["8080"]);
}

#[test]
fn small_packs_are_merged_and_an_entry_of_a_newer_version_is_relayed() {
    let (remote, [a, b]) = paired_devices();
    let (signer, time, body) = (a.core.shared.signer(), jiff::Timestamp::now(), "{}".into());
    let (none, subject) = (Id::NONE, Id::random());
    let draft = Draft {
        kind: "hologram/7",
        time,
        workspace: none,
        subject,
        parents: vec![],
        agent: none,
        agent_key: none,
        body,
    };
    let novel = a.core.shared.store.write(move |db| baton_log::append(db, &signer, draft)).unwrap();
    for n in 0..30 {
        a.state(&n.to_string(), "x");
        a.sync();
    }
    assert!(files(remote.path(), "pack").len() < 16);

    let (stick, c) = (tempfile::tempdir().unwrap(), Machine::new());
    b.call("person", "sync_add_remote", json!({ "remote": stick.path() }));
    c.join(stick.path(), &b.invite(), "c").unwrap();
    assert_eq!(c.core.shared.store.read(|db| baton_log::get(db, novel.id())).unwrap(), Some(novel));
    assert_eq!(c.values().len(), 30);
}

#[test]
fn a_data_folder_that_is_put_back_keeps_both_continuations_and_starts_a_new_chain() {
    let (_remote, [a, b]) = paired_devices();
    let image = tempfile::tempdir().unwrap();
    let a = a.while_stopped(|data| copy_tree(data, image.path()));
    a.state("first", "before going back");
    a.sync();
    let a = a.while_stopped(|data| copy_tree(image.path(), data));
    let writer = a.core.shared.signer().id();
    a.state("second", "after going back");
    exchange(&[&a, &b]);
    assert_eq!(a.digest(), b.digest());
    assert_eq!(b.values(), ["after going back", "before going back"]);
    assert_ne!(a.core.shared.signer().id(), writer);
}

#[test]
fn an_erased_word_leaves_every_pack_even_one_that_comes_back() {
    let (remote, [a, b]) = paired_devices();
    let pack = send(&a, remote.path(), "zanzibar");
    let (bytes, id) = (fs::read(&pack).unwrap(), a.state("zanzibar", "zanzibar"));
    let holders = || {
        let call = a.core.own_call("sync").unwrap();
        let keys = call.keys(&call.syncing().state().unwrap()).unwrap();
        let plain = |pack: &PathBuf| baton_sync::unseal(&fs::read(pack).unwrap(), &keys).unwrap();
        let packs = files(remote.path(), "pack");
        packs
            .iter()
            .filter(|pack| String::from_utf8_lossy(&plain(pack)).contains("zanzibar"))
            .count()
    };
    assert_eq!(holders(), 1);
    b.sync();
    assert_eq!(
        b.call("person", "erase", json!({ "id": id }))["not_reached"]["devices"],
        json!(["d0"])
    );
    exchange(&[&b, &a]);
    assert_eq!(holders(), 0);

    fs::write(&pack, bytes).unwrap();
    exchange(&[&b, &a]);
    assert_eq!(a.digest(), b.digest());
    assert_eq!((holders(), b.values().len()), (0, 0));
}

#[test]
fn a_stick_that_is_pulled_in_the_middle_of_a_write_is_whole_after_the_next_sync() {
    let (remote, [a, b]) = paired_devices();
    let pack = send(&a, remote.path(), "one");
    // Simulate unplugging in mid-write: only half of the bytes reached the stick, and the file was
    // not renamed yet.
    let (bytes, unfinished) = (fs::read(&pack).unwrap(), pack.with_file_name(".unfinished"));
    fs::write(&unfinished, &bytes[..bytes.len() / 2]).unwrap();
    fs::remove_file(&pack).unwrap();

    assert_eq!((&b.sync()["unread"], b.values().len()), (&json!([]), 0));
    exchange(&[&a, &b]);
    assert_eq!(b.values(), ["one"]);
    assert!(!unfinished.exists());
}
