//! The disk under the data folder fills up, and is freed.

use crate::prelude::load::{AGENT, Kind, Receipt, Write, assert_kept};
use crate::prelude::*;

fn small_disk(sandbox: &Sandbox) -> (Disk, Vec<Receipt>) {
    let disk = sandbox.disk("data", 16);
    sandbox.configure("port = 0\n");
    sandbox.status();
    (disk, load::write(sandbox, &Kind::ALL, 1))
}

/// Writes until the disk is full. Several clients write at once, so that some writes share a commit with one that
/// fails.
fn write_until_refused(sandbox: &Sandbox) -> Vec<Receipt> {
    let write = |kind| {
        let (agent, mut receipts) = (sandbox.socket(Some(AGENT)), Vec::new());
        loop {
            match Write::new(kind).send(&agent).unwrap() {
                Ok(receipt) => receipts.push(receipt),
                Err(refusal) => {
                    refusal.is("STORAGE_FULL");
                    return receipts;
                }
            }
        }
    };
    std::thread::scope(|scope| {
        let writers = Kind::ALL.map(|kind| scope.spawn(move || write(kind)));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    })
}

#[test]
#[ignore = "needs a small disk"]
fn writes_are_refused_reads_go_on_across_restarts_and_it_recovers_by_itself() {
    let sandbox = sandbox();
    let (disk, mut receipts) = small_disk(&sandbox);
    for end in [Sandbox::kill, Sandbox::stop] {
        disk.fill();
        receipts.extend(write_until_refused(&sandbox));
        assert_kept(&sandbox, &receipts);
        disk.free();

        end(&sandbox);
        disk.fill();
        let pid = sandbox.status().number("pid");
        receipts.extend(write_until_refused(&sandbox));
        assert_kept(&sandbox, &receipts);

        disk.free();
        receipts.extend(load::write(&sandbox, &Kind::ALL, 1));
        assert_kept(&sandbox, &receipts);
        assert_eq!(sandbox.status()["pid"], pid);
    }
}

#[test]
#[ignore = "needs a small disk"]
fn an_artefact_that_does_not_fit_leaves_nothing_behind() {
    let sandbox = sandbox();
    let (_disk, mut receipts) = small_disk(&sandbox);
    let shop = sandbox.repo("shop");
    shop.write("core.dump", vec![7; 20 << 20]);

    shop.baton("artefact put core.dump").refused().is("STORAGE_FULL");
    shop.refused("artefact_put", json!({ "path": "core.dump" })).is("STORAGE_FULL");

    assert_eq!(sandbox.data().join("transit").read_dir().unwrap().count(), 0);
    receipts.extend(load::write(&sandbox, &Kind::ALL, 1));
    assert_kept(&sandbox, &receipts);
}

#[test]
#[ignore = "needs a small disk"]
fn an_erasure_needs_room_for_its_entry_and_no_more() {
    let sandbox = sandbox();
    let (disk, receipts) = small_disk(&sandbox);
    let (home, data) = (sandbox.home(), sandbox.home().folder(sandbox.data()));
    let fact =
        home.call("store_fact", json!({ "entity": "api", "key": "pin", "value": "zanzibar" }));
    let erase = || home.baton("erase --yes").arg(fact.text("fact_id"));
    let shown = || home.call("query_facts", json!({ "entity": "api" }));
    stop_with_all_in_one_file(&sandbox);
    sandbox.status();

    // Reserve enough space for the erasure's log entry, but not for a copy of the database.
    let room = data.write("room", vec![1; 256 << 10]);
    disk.fill();
    erase().refused().is("STORAGE_FULL").names("Nothing was changed");
    assert_has!(shown(), "zanzibar");
    std::fs::remove_file(room).unwrap();
    erase().ok();
    assert_lacks!(shown(), "zanzibar");
    assert!(data.files_holding("zanzibar").is_empty());

    disk.free();
    assert_kept(&sandbox, &receipts);
}

#[test]
#[ignore = "needs a small disk"]
fn copies_can_be_made_to_another_disk_and_an_erasure_names_them() {
    let sandbox = sandbox();
    let (disk, _) = small_disk(&sandbox);
    let home = sandbox.home();
    let fact = home.call("store_fact", json!({ "entity": "api", "key": "pin", "value": "1234" }));
    disk.fill();
    write_until_refused(&sandbox);
    for (command, name) in [("backup", "all.tar"), ("export", "all.jsonl")] {
        // Repeat, because the record of each saved file is so small that the first few may still fit on the disk.
        for _ in 0..8 {
            home.baton(command).arg(sandbox.path(name)).ok();
        }
    }

    disk.free();
    let erased = home.baton("erase --yes").arg(fact.text("fact_id")).ok();
    assert_has!(erased, "all.tar", "all.jsonl");
}
