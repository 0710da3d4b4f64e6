//! The database's files are removed or overwritten under a running daemon.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use crate::prelude::load::{AGENT, Kind, Receipt, Write, assert_kept};
use crate::prelude::*;

type Harm = fn(&Path);

/// Starts a daemon with some writes in the database file, and later writes only in its write-ahead log.
fn busy_daemon(sandbox: &Sandbox) -> (Process, Vec<Receipt>) {
    sandbox.status();
    let mut receipts = load::write(sandbox, &Kind::ALL, 1);
    stop_with_all_in_one_file(sandbox);
    let daemon = sandbox.baton("serve").serving();
    receipts.extend(load::write(sandbox, &Kind::ALL, 1));
    (daemon, receipts)
}

fn overwrite(file: &Path, offset: u64, length: usize) {
    let file = File::options().write(true).open(file).unwrap();
    file.write_all_at(&vec![0x55; length], offset).unwrap();
}

fn refused_write(sandbox: &Sandbox) -> Refusal {
    let reply = Write::new(Kind::Fact).send(&sandbox.socket(Some(AGENT)));
    reply.unwrap().unwrap_err().is("STORE_DAMAGED")
}

fn restore(sandbox: &Sandbox, file: &Path) -> PathBuf {
    let restored = sandbox.baton("restore --yes").arg(file).json();
    sandbox.status();
    restored.text("set_aside").into()
}

#[test]
fn each_kind_of_damage_stops_writes_and_the_rescue_has_everything() {
    let harms: [(&str, Harm); 5] = [
        ("baton.db", |file| fs::remove_file(file).unwrap()),
        ("baton.db-wal", |file| fs::remove_file(file).unwrap()),
        ("baton.db", |file| overwrite(file, 0, 100)),
        ("baton.db-wal", |file| overwrite(file, 0, 32)),
        ("baton.db", |file| {
            fs::write(file.with_extension("new"), "").unwrap();
            fs::rename(file.with_extension("new"), file).unwrap();
        }),
    ];
    for (name, harm) in harms {
        let sandbox = sandbox();
        let (daemon, mut receipts) = busy_daemon(&sandbox);
        harm(&sandbox.data().join(name));

        refused_write(&sandbox).names(name).names("rescued.db");
        let agent = sandbox.socket(Some(AGENT));
        assert!(receipts.iter().all(|receipt| receipt.is_kept(&agent)), "reads go on: {name}");
        assert_has!(sandbox.status()["warnings"], name, "baton restore");

        drop(daemon);
        sandbox.baton("resume").refused().is("STORE_DAMAGED").names("rescued.db");
        restore(&sandbox, &sandbox.data().join("rescued.db"));
        receipts.extend(load::write(&sandbox, &[Kind::Fact], 1));
        assert_kept(&sandbox, &receipts);
    }
}

#[test]
fn doctor_gives_the_way_back_and_erasure_knows_of_the_rescued_file() {
    let home = sandbox().home();
    let fact = home.call("store_fact", json!({ "entity": "api", "key": "port", "value": "8080" }));
    let rescued = home.sandbox.data().join("rescued.db");
    fs::remove_file(home.sandbox.data().join("baton.db")).unwrap();

    let doctor = home.baton("doctor").output();
    assert_eq!(doctor.status.code(), Some(1));
    let way_back = format!("baton restore \"{}\" --yes", rescued.display());
    assert_has!(String::from_utf8_lossy(&doctor.stdout), "was removed", way_back);
    let erasure = json!({ "id": fact["fact_id"], "dry_run": true });
    assert_eq!(home.call("erase", erasure.clone())["not_reached"]["files"], json!([rescued]));

    let aside = restore(&home.sandbox, &rescued);
    assert!(aside.join("rescued.db").exists());
    assert_eq!(home.call("erase", erasure)["not_reached"]["files"], json!([aside]));
}

#[test]
fn a_daemon_that_is_only_stopped_or_left_idle_rescues_too() {
    for is_stopped in [true, false] {
        let sandbox = sandbox();
        let (_daemon, receipts) = busy_daemon(&sandbox);
        let rescued = sandbox.data().join("rescued.db");
        for name in ["baton.db", "baton.db-wal", "baton.db-shm"] {
            fs::remove_file(sandbox.data().join(name)).unwrap();
        }
        if is_stopped {
            sandbox.stop();
        }
        eventually("there is a rescue", || rescued.exists());
        restore(&sandbox, &rescued);
        assert_kept(&sandbox, &receipts);
    }
}

#[test]
fn a_malformed_page_that_a_read_meets_stops_writes_and_the_log_is_rescued() {
    let sandbox = sandbox();
    sandbox.status();
    let receipts = load::write(&sandbox, &Kind::ALL, 1);
    stop_with_all_in_one_file(&sandbox);
    let file = sandbox.data().join("baton.db");
    let sql = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE tbl_name = 'view_artefacts' AND rootpage > 0";
    let store = rusqlite::Connection::open(&file).unwrap();
    let pages =
        Vec::from_iter(store.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap());
    drop(store);
    pages.into_iter().for_each(|offset| overwrite(&file, offset.unwrap(), 64));

    sandbox.home().refused("artefact_list", json!({})).is("STORE_DAMAGED");
    refused_write(&sandbox).names("rescued.db");

    restore(&sandbox, &sandbox.data().join("rescued.db"));
    assert_kept(&sandbox, &receipts);
}

#[test]
fn where_nothing_can_be_rescued_no_empty_store_starts_and_a_backup_is_the_way_back() {
    for length in [0, 4096] {
        let sandbox = sandbox();
        sandbox.status();
        let receipts = load::write(&sandbox, &Kind::ALL, 1);
        let backup = sandbox.path("backup.tar");
        sandbox.baton("backup").arg(&backup).ok();
        stop_with_all_in_one_file(&sandbox);
        sandbox.status();
        let file = File::options().write(true).open(sandbox.data().join("baton.db")).unwrap();
        file.set_len(length).unwrap();

        refused_write(&sandbox).names("baton restore");
        sandbox.stop();
        sandbox.baton("resume").refused().is("STORE_DAMAGED");

        restore(&sandbox, &backup);
        assert_kept(&sandbox, &receipts);
    }
}

#[test]
fn a_restore_is_undone_from_the_store_that_it_set_aside() {
    let sandbox = sandbox();
    let backup = sandbox.path("backup.tar");
    sandbox.status();
    let mut receipts = load::write(&sandbox, &[Kind::Fact], 1);
    sandbox.baton("backup").arg(&backup).ok();
    receipts.extend(load::write(&sandbox, &Kind::ALL, 1));
    sandbox.kill();
    let aside = restore(&sandbox, &backup);
    sandbox.home().call("tidy", json!({}));
    assert!(!receipts[1].is_kept(&sandbox.socket(Some(AGENT))));

    restore(&sandbox, &aside.join("baton.db"));
    assert_kept(&sandbox, &receipts);

    let other = sandbox.path("other.db");
    rusqlite::Connection::open(&other).unwrap().execute_batch("CREATE TABLE notes (x)").unwrap();
    sandbox.baton("restore --yes").arg(other).refused().names("not a backup");
}
