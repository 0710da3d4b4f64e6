use std::collections::HashSet;
use std::fs;

use baton_log::Id;
use blake3::Hash;

use super::*;
use crate::kernel::sql::Sql;
use crate::kernel::{blobs, erasure};
use crate::subjects::artefact;
use crate::testing::copy_tree;
use crate::transfer::sync::readiness::Readiness;

pub const DAY: i64 = 24 * 3600;

/// What a machine really has: the entries that are whole or erased there, and the blobs on its disk.
pub struct Contents {
    device: Id,
    entries: HashSet<Id>,
    erased: HashSet<Id>,
    blobs: HashSet<Hash>,
}

impl Machine {
    pub(super) fn contents(&self) -> Contents {
        let call = self.core.own_call("sync").unwrap();
        let device = call.syncing().state().unwrap().device().unwrap().id();
        let contents = call.read(|db| {
            let entries = db.column("SELECT entry FROM entries JOIN bodies USING (arrival)", [])?;
            let id = |arrival| baton_log::nth(db, arrival).unwrap().unwrap().id();
            let erased: HashSet<Id> = erasure::erased_arrivals(db)?.into_iter().map(id).collect();
            let mut blobs = blobs::in_use(db, &call)?;
            blobs.retain(|hash| call.shared.blobs.path(hash).exists());
            let entries = entries.into_iter().chain(erased.iter().copied()).collect();
            Ok(Contents { device, entries, erased, blobs: blobs.into_iter().collect() })
        });
        contents.unwrap()
    }

    /// Asserts that whatever this machine says that another device has is in one of that device's `stores`.
    pub(super) fn check_claims(&self, stores: &[&Contents]) {
        let (call, own) = (self.core.own_call("sync").unwrap(), self.contents());
        let state = call.syncing().state().unwrap();
        let read = call
            .read(|db| Ok((Readiness::load(db, &call, &state)?.lacking, artefact::recorded(db)?)));
        let (lacking, artefacts) = read.unwrap();
        for (device, lacking) in lacking {
            let theirs = || stores.iter().filter(|store| store.device == device);
            for id in own.entries.difference(&own.erased).filter(|id| !lacking.entries.contains(id))
            {
                assert!(
                    theirs().any(|store| store.entries.contains(id)),
                    "the entry {id} is not there"
                );
            }
            for (hash, _, entry) in &artefacts {
                let is_claimed = own.blobs.contains(hash) && !lacking.blobs.contains(hash);
                let has = |store: &&Contents| {
                    store.blobs.contains(hash) || store.erased.contains(&entry.id())
                };
                assert!(!is_claimed || theirs().any(has), "the blob {hash} is not there");
            }
        }
    }

    /// The counts, other than zeros, of what each other device is not known to have.
    pub(super) fn lacks(&self) -> Vec<Value> {
        let mut devices = self.others();
        for lacks in devices.iter_mut().filter_map(|device| device["lacks"].as_object_mut()) {
            lacks.retain(|_, count| count != 0);
        }
        devices.iter().map(|device| device["lacks"].clone()).collect()
    }

    fn others(&self) -> Vec<Value> {
        let status = self.call("person", "sync_status", json!({}));
        let mut others = status["devices"].as_array().unwrap()[1..].to_vec();
        others.sort_by_key(|device| device["name"].to_string());
        others
    }
}

fn all_files(remote: &Path) -> HashSet<PathBuf> {
    ["pack", "roster", "part", "receipts"].iter().flat_map(|kind| files(remote, kind)).collect()
}

#[test]
fn with_nothing_new_each_device_writes_one_small_file_a_day() {
    let (remote, machines) = paired_devices::<3>();
    let (remote, machines) = (remote.path(), machines.each_ref());
    let first_day = machines[0].others()[0]["synced_at"].clone();
    let mut written = Vec::new();
    for _ in 0..8 {
        machines.iter().for_each(|machine| machine.advance(DAY / 4));
        for machine in machines.iter().chain(&machines) {
            let before = all_files(remote);
            machine.sync();
            written.extend(
                all_files(remote).difference(&before).map(|file| file.metadata().unwrap().len()),
            );
        }
    }
    assert_eq!((written.len(), files(remote, "receipts").len()), (2 * 3, 3));
    assert!(written.iter().all(|size| *size < 4096), "{written:?}");
    assert_eq!(first_day, "2026-03-01T12:00:00Z");
    assert_eq!(machines[0].others()[0]["synced_at"], "2026-03-03T12:00:00Z");
}

#[test]
fn a_receipt_is_relayed_between_remotes_and_its_daily_renewal_costs_the_relay_nothing() {
    let (_share, [desk, relay]) = paired_devices();
    let (stick, field) = (tempfile::tempdir().unwrap(), Machine::new());
    relay.call("person", "sync_add_remote", json!({ "remote": stick.path() }));
    field.join(stick.path(), &relay.invite(), "d2").unwrap();
    exchange(&[&field, &relay, &desk]);
    desk.state("port", "8080");
    exchange(&[&desk, &relay]);
    assert_eq!(desk.lacks()[1]["facts"], 1);
    exchange(&[&field, &relay, &desk]);
    assert_eq!(desk.lacks(), [json!({}), json!({})]);

    let before = all_files(stick.path());
    desk.advance(DAY);
    exchange(&[&desk, &relay]);
    assert_eq!(all_files(stick.path()), before);
}

#[test]
fn an_entry_that_came_without_its_text_is_still_lacking() {
    let (_remote, [a, b]) = paired_devices();
    let project = a.folder().join("project");
    a.call("person", "sync_configure", json!({ "keep_local": project }));
    a.call("claude", "store_fact", json!({ "entity": "api", "key": "port", "value": "8080" }));
    exchange(&[&a, &b]);
    assert_eq!(a.lacks(), [json!({})]);
    a.call("person", "sync_configure", json!({ "share": project }));
    assert_eq!(a.lacks()[0]["facts"], 1);
    exchange(&[&a, &b]);
    assert_eq!(a.lacks(), [json!({})]);
}

#[test]
fn an_entry_on_one_fork_of_a_chain_is_not_taken_for_that_on_the_other() {
    let (_remote, [a, b]) = paired_devices();
    let image = tempfile::tempdir().unwrap();
    a.state("zeroth", "shared");
    let a = a.while_stopped(|data| copy_tree(data, image.path()));
    a.state("first", "before going back");
    exchange(&[&a, &b]);
    let a = a.while_stopped(|data| copy_tree(image.path(), data));
    a.state("second", "after going back");
    a.sync();
    assert_eq!(a.lacks()[0]["facts"], 1);
    exchange(&[&b, &a]);
    assert_eq!((a.lacks(), b.lacks()), (vec![json!({})], vec![json!({})]));
}

#[test]
fn a_restored_device_takes_back_its_word_even_with_its_clock_behind() {
    let (remote, [a, b]) = paired_devices();
    let backup = remote.path().join("backup.tar");
    b.call("person", "backup", json!({ "path": backup }));
    a.globally("claude", "artefact_put", json!({ "text": "a long log" }));
    exchange(&[&a, &b]);
    assert_eq!(a.lacks(), [json!({})]);

    b.call("person", "sync_configure", json!({ "artefact_cap_bytes": 1 }));
    let b = b.restore(&backup);
    fs::remove_dir_all(b.folder().join("data/blobs")).unwrap();
    b.advance(-DAY);
    exchange(&[&b, &a]);
    assert_eq!(a.lacks(), [json!({ "artefacts": 1 })]);
}
