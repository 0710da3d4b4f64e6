//! Sync between paired devices. On a device that is not paired, sync creates no file and does no
//! work.
//!
//! Logs need no merging: views are computed from the set of entries, so sync only has to give every
//! device the same set. What a device remembers about a remote is only a cache, which can be
//! rebuilt by reading the remote's files again.
//!
//! A remote holds four kinds of encrypted file. A *pack* is a batch of log entries. A *part* is a
//! piece of an artefact. A *roster file* carries the group's keys and its *roster*, the signed history
//! of which devices were invited, added and removed. A file of *receipts* says what devices have.

mod background;
mod bucket_keys;
pub(super) mod carry;
mod catch_up;
mod free_space;
mod held;
mod kinds;
mod news;
mod pairing;
mod parts;
mod readiness;
mod receipts;
mod receive;
mod remote_files;
mod remotes;
mod retention;
mod roster;
mod round;
mod send;
mod status;
mod whereabouts;

#[cfg(test)]
mod tests;

use baton_log::Migration;

pub use self::catch_up::{CatchUp, take_packs, take_roster};
pub use self::send::KeptLocal;
use crate::kernel::Subject;
use crate::kernel::record::Kind;

pub static SUBJECT: Subject = Subject {
    migrations: &[Migration {
        name: "sync/1",
        sql: "CREATE TABLE sync_files (remote TEXT, path TEXT, stamp TEXT NOT NULL, reading TEXT NOT NULL,
                  PRIMARY KEY (remote, path));
              CREATE TABLE sync_held (entry BLOB PRIMARY KEY, writer BLOB NOT NULL, sequence INTEGER NOT NULL,
                  subject BLOB NOT NULL, header BLOB NOT NULL, signature BLOB NOT NULL, salt BLOB, body TEXT);",
    }],
    kinds: &[Kind::of::<baton_sync::Act>()],
    operations: |router| {
        router.on(round::sync);
        router.on(status::status);
        router.on(status::configure);
        router.on(pairing::init);
        router.on(pairing::invite);
        router.on(pairing::join);
        router.on(pairing::remove);
        router.on(pairing::rename);
        router.on(pairing::leave);
        router.on(remotes::add);
        router.on(remotes::drop);
    },
    reviewers: &[&held::HeldEntries],
    erase: |db, _| held::forget_erased(db),
    spare: retention::spare,
    ..Subject::EMPTY
};
