//! Syncs the traces, snapshots and unpushed commits of the projects for which the person has turned on `baton sync
//! carry`.
//!
//! Those are local rows. Before a sync sends, the latest state of each work item and conversation is appended to the
//! log as one entry (a "parcel"), and the parcel that it replaces is erased. The receiving device makes local rows of
//! it again.

mod selection;

use std::time::{Duration, Instant};

use baton_api::snapshot::{Carrying, SetCarry};
use baton_api::sync::RunSync;
use baton_api::{Error, Operation};
use baton_log::{Entry, Header, Id, Migration};
use blake3::Hash;
use itertools::Itertools;
use parking_lot::Mutex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use self::selection::Item;
use crate::flows::snapshots::parcel::Parcel;
use crate::kernel::erasure::Erasure;
use crate::kernel::record::{self, Kind, Record, Revision, Stored};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Core, Result, Shared, Subject, agent, workspace};
use crate::subjects::device::{self, carry};
use crate::subjects::snapshot::{self, Contents, Owner};

/// The least time between background uploads of traces. They change at every turn, and each upload leaves an entry's
/// header in the log for good.
const IN_BACKGROUND_EVERY: Duration = Duration::from_secs(10 * 60);

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_parcels (entry BLOB PRIMARY KEY, device BLOB NOT NULL) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "carry/1",
        sql: "CREATE TABLE parcels_taken (entry BLOB PRIMARY KEY) WITHOUT ROWID;",
    }],
    kinds: &[Kind::of::<Sent>()],
    operations: |router| router.on(set),
    blobs: |db| Ok(recorded(db)?.into_iter().map(|(hash, ..)| hash).collect()),
    on_open: Shared::keep_default::<LastPacked>,
    ..Subject::EMPTY
};

pub const KIND: &str = Sent::KIND;

#[derive(Default)]
struct LastPacked(Mutex<Option<Instant>>);

/// The latest state of one work item or conversation on one device.
#[derive(Debug, Serialize, Deserialize)]
struct Sent {
    device: Id,
    owner: Owner,
    /// The first entry of the work item. Naming the item itself would have this erased with any one checkpoint.
    work_root: Option<Id>,
    parcel: Parcel,
}

impl Record for Sent {
    const KIND: &'static str = "parcel/1";

    fn copied_from(&self) -> Vec<Id> {
        let conversations = self.parcel.conversations.iter().map(|it| it.id.0);
        conversations
            .chain(self.parcel.snapshot.as_ref().map(|it| it.id.0))
            .chain(self.work_root)
            .collect()
    }

    fn project(&self, db: &Connection, entry: Id, _: &Header) -> Result<()> {
        db.run("INSERT INTO view_parcels VALUES (?, ?)", [entry, self.device])
    }
}

fn set(call: &Call, input: SetCarry) -> Result<Carrying> {
    if call.place.id == Id::NONE {
        return Err(
            Error::invalid("This is not a project.", "Run this in the project's folder.").into()
        );
    }
    let _only_sync = call.syncing().exclusive.lock();
    call.write(move |tx| carry::set(tx, input.on))?;
    send_changed(call)?;
    call.read(|db| {
        let kept_local = call.syncing().all_kept_local(db)?.contains(&call.place.id);
        Ok(Carrying { project: workspace::name(db, call.place.id)?, on: input.on, kept_local })
    })
}

/// Prepares changed traces and snapshots for a background sync, unless that was done recently.
pub fn send_if_due(call: &Call) -> Result<()> {
    let last = *call.shared.state::<LastPacked>().0.lock();
    if last.is_some_and(|last| last.elapsed() < IN_BACKGROUND_EVERY) {
        Ok(())
    } else {
        send_changed(call)
    }
}

/// Appends a log entry for each task whose traces or snapshot have changed, and erases the entries that are replaced or
/// should no longer be synced.
pub fn send_changed(call: &Call) -> Result<()> {
    let state = call.syncing().state()?;
    let Some(device) = state.device.as_ref().map(|badge| badge.id()) else { return Ok(()) };
    // Act as the person whoever asked for the sync, since the person chose which projects send their traces and
    // snapshots.
    let call = Core { shared: call.shared.clone() }.own_call(RunSync::NAME)?;
    *call.shared.state::<LastPacked>().0.lock() = Some(Instant::now());
    let (mut projects, kept_local, mut sent) = call.read(|db| {
        let entries = db.column("SELECT entry FROM view_parcels WHERE device = ?", [device])?;
        Ok((carry::workspaces(db, &call)?, state.all_kept_local(db)?, load(db, entries)?))
    })?;
    projects.retain(|id| !kept_local.contains(id) && !state.is_removed());
    let places: Vec<_> =
        projects.into_iter().map(|id| workspace::place_of(&call, id)).try_collect()?;
    for place in places.into_iter().unique_by(|place| place.members.iter().min().copied()) {
        let call = call.clone().at(place);
        let due = selection::due(&call)?;
        let contents = Contents::of(&call);
        for item in due {
            let earlier = sent.extract_if(.., |it| it.record.owner == item.owner).collect_vec();
            send(&call, &contents, device, item, earlier)?;
        }
    }
    if sent.is_empty() {
        return Ok(());
    }
    let erasure = Erasure { entries: sent.iter().map(|it| it.id).collect(), ..Erasure::default() };
    call.write_aside(move |tx| erasure.carry_out(tx, Id::NONE))
}

fn send(
    call: &Call,
    contents: &Contents<'_>,
    device: Id,
    item: Item,
    earlier: Vec<Stored<Sent>>,
) -> Result<()> {
    let Item { owner, work, conversation, snapshot } = item;
    // A snapshot whose list of files is damaged must not stop every sync.
    let snapshot = snapshot.filter(|row| contents.manifest(row.details.manifest).is_ok());
    let known = earlier.first().map(|it| &it.record.parcel);
    let parcel = Parcel::pack(
        call,
        contents,
        conversation.as_slice(),
        snapshot.as_ref().map(|row| (owner, row)),
        known,
    )?;
    if earlier.len() == 1 && serde_json::to_string(&known)? == serde_json::to_string(&parcel)? {
        return Ok(());
    }
    if let Some(conversation) = conversation {
        agent::register_named(call, conversation.agent)?;
    }
    call.write_aside(move |tx| {
        let work_root = tx.db.value("SELECT entry FROM view_work WHERE subject = ?", [work])?;
        let is_gone = snapshot
            .map_or(Ok(false), |row| snapshot::load(tx.db, row.id).map(|it| it.is_none()))?;
        if !is_gone && !owner.is_erased(tx.db)? {
            let subject = Id::derive("parcel", &[&device.0, &owner.id().0]);
            let revision = Revision::next::<Sent>(tx.db, subject)?.within(tx.place.id);
            tx.append(revision, &Sent { device, owner, work_root, parcel })?;
        }
        let erasure =
            Erasure { entries: earlier.iter().map(|it| it.id).collect(), ..Erasure::default() };
        if erasure.entries.is_empty() { Ok(()) } else { erasure.carry_out(tx, Id::NONE) }
    })
}

/// Stores the traces and snapshots that have arrived from other devices. Any whose blobs are not all here yet are tried
/// again next time.
pub fn take_in_arrived(call: &Call) -> Result<()> {
    let own = call.syncing().state()?.device()?.id();
    let sql = "SELECT entry FROM view_parcels WHERE device != ? AND entry NOT IN parcels_taken";
    let arrived = call.read(|db| db.column(sql, [own]))?;
    if arrived.is_empty() {
        return Ok(());
    }
    let _no_sweep = Contents::of(call);
    call.write_aside(move |tx| {
        for Stored { id, header, record } in load(tx.db, arrived)? {
            let name = device::device_name(tx, header.writer)?.unwrap_or_default();
            if record.parcel.take_in(tx, header.workspace, &name)? {
                tx.db.run("INSERT OR IGNORE INTO parcels_taken VALUES (?)", [id])?;
            }
        }
        tx.db.run(
            "DELETE FROM parcels_taken WHERE entry NOT IN (SELECT entry FROM view_parcels)",
            [],
        )
    })
}

fn load(db: &Connection, entries: Vec<Id>) -> Result<Vec<Stored<Sent>>> {
    entries.into_iter().filter_map(|id| record::load(db, id).transpose()).collect()
}

/// The hash and size of each blob that a synced snapshot needs, with its log entry's id and header.
pub fn recorded(db: &Connection) -> Result<Vec<(Hash, u64, Id, Header)>> {
    let all = load(db, db.column("SELECT entry FROM view_parcels", [])?)?;
    let blobs =
        all.iter().flat_map(|it| it.record.parcel.blobs().into_iter().map(move |blob| (blob, it)));
    Ok(blobs.map(|(blob, it)| (blob.hash.0, blob.size, it.id, it.header.clone())).collect())
}

/// The hashes and sizes of the blobs that this entry needs, if it carries traces and a snapshot to other devices.
pub fn described(entry: &Entry) -> Vec<(Hash, u64)> {
    let blobs = record::decode::<Sent>(entry).map(|sent| sent.parcel.blobs()).unwrap_or_default();
    blobs.into_iter().map(|blob| (blob.hash.0, blob.size)).collect()
}
