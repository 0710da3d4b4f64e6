//! Holds back the entries of a removed device that had not arrived when it was removed. They wait
//! in a table outside the log until the person accepts them.

use std::sync::Arc;

use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Code, Error, printable};
use baton_log::{Body, Entry, Id, WriterId};
use baton_recall::tokens;
use baton_sync::{Act, Arrivals, Roster};
use itertools::Itertools;
use rusqlite::{Connection, Row, params};

use super::{kinds, receive, roster};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::review::{Description, QueueItem, Reviewer, Verdict};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, Tx, agent, erasure};
use crate::subjects::device::DeviceId;
use crate::subjects::device::state::State;
use crate::transfer::intake::{self, Batch};

const SHOWN_ENTRIES: usize = 20;
const SHOWN_TOKENS: usize = 150;

struct Held(Option<Entry>);

impl TryFrom<&Row<'_>> for Held {
    type Error = rusqlite::Error;

    fn try_from(row: &Row<'_>) -> rusqlite::Result<Self> {
        let salt: Option<[u8; 32]> = row.get("salt")?;
        let body = salt.zip(row.get("body")?).map(|(salt, text)| Body { salt, text });
        Ok(Self(Entry::decode(row.get("header")?, row.get("signature")?, body).ok()))
    }
}

/// Holds back a removed device's log entry for the person's review, and returns whether it was not held already.
pub fn hold(tx: &Tx<'_>, entry: Entry) -> Result<bool> {
    let db = tx.db;
    let (id, header) = (entry.id(), &entry.header);
    let body = if erasure::covers(db, tx.shared.subjects, id, header)? {
        None
    } else {
        entry.body.as_ref()
    };
    let row = params![
        id,
        header.writer.0,
        i64::try_from(header.sequence).unwrap_or(i64::MAX),
        header.subject,
        entry.header_bytes,
        entry.signature,
        body.map(|body| body.salt),
        body.map(|body| &body.text),
    ];
    let sql = "INSERT OR IGNORE INTO sync_held VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
    Ok(db.prepare_cached(sql)?.execute(row)? > 0)
}

/// Deletes the bodies of entries held back from removed devices that an erasure covers.
pub fn forget_erased(db: &Connection) -> Result<()> {
    let sql = "UPDATE sync_held SET salt = NULL, body = NULL WHERE body IS NOT NULL
               AND EXISTS (SELECT 1 FROM view_erasures WHERE target IN (sync_held.entry, sync_held.subject))";
    db.run(sql, [])
}

pub fn count(db: &Connection, writers: &[WriterId]) -> Result<u64> {
    let of = |writer: &WriterId| {
        db.value::<u64>("SELECT count(*) FROM sync_held WHERE writer = ?", [writer.0])
    };
    writers.iter().map(of).flatten_ok().sum()
}

fn load(db: &Connection, condition: &str, parameters: impl rusqlite::Params) -> Result<Vec<Entry>> {
    let rows: Vec<Held> = db.rows(&format!("SELECT * FROM sync_held {condition}"), parameters)?;
    Ok(rows.into_iter().filter_map(|held| held.0).collect())
}

pub fn all(db: &Connection) -> Result<Vec<Entry>> {
    load(db, "ORDER BY writer, sequence", [])
}

/// The last entry held back for review of each signing key.
fn lasts(db: &Connection) -> Result<Vec<Entry>> {
    load(
        db,
        "WHERE (writer, sequence) IN (SELECT writer, max(sequence) FROM sync_held GROUP BY writer)",
        [],
    )
}

/// The devices that have entries held back.
pub fn devices(db: &Connection, roster: &Roster) -> Result<Vec<Id>> {
    Ok(lasts(db)?
        .iter()
        .filter_map(|last| roster.device_of(&last.header.writer.fingerprint()))
        .collect())
}

/// Moves into the log the held entries that the person has accepted, on this or another device.
/// Returns those that were new.
pub fn release(call: &Call, state: &Arc<State>) -> Result<Arrivals> {
    let firsts =
        "WHERE (writer, sequence) IN (SELECT writer, min(sequence) FROM sync_held GROUP BY writer)";
    if call.read(|db| load(db, firsts, []))?.iter().all(|first| state.roster.holds(&first.header)) {
        return Ok(Arrivals::new());
    }
    let mut accepted = call.read(all)?;
    accepted.retain(|entry| !state.roster.holds(&entry.header));
    let state = state.clone();
    let new = intake::in_batches(call, accepted, move |tx, turn| take(tx, &state, turn))?;
    Ok(new.into_iter().flatten().collect())
}

fn take(tx: &Tx<'_>, state: &State, turn: Batch<'_>) -> Result<Arrivals> {
    let mut ids = Vec::new();
    let new = receive::take(tx, state, &mut turn.inspect(|entry| ids.push(entry.id())))?.new;
    let sql = "DELETE FROM sync_held WHERE entry = (SELECT entry FROM entries WHERE entry = ?)";
    ids.into_iter().try_for_each(|id| tx.db.run(sql, [id]))?;
    Ok(new)
}

/// Puts one item in the review queue for each removed device that has entries held back.
pub struct HeldEntries;

impl Reviewer for HeldEntries {
    fn kind(&self) -> ReviewKind {
        ReviewKind::HeldEntries
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Approve]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let lasts = lasts(gate.db)?;
        if lasts.is_empty() {
            return Ok(Vec::new());
        }
        let roster = &gate.call.syncing().state()?.roster;
        let by_device = lasts
            .into_iter()
            .filter(|last| roster.holds(&last.header))
            .filter_map(|last| Some((roster.device_of(&last.header.writer.fingerprint())?, last)));
        let queued = |(device, lasts): (Id, Vec<Entry>)| QueueItem {
            kind: ReviewKind::HeldEntries,
            workspace: Id::NONE,
            subject: device,
            records: lasts.iter().map(Entry::id).collect(),
            unix_ms: lasts.iter().map(|last| last.header.unix_ms).max().unwrap_or_default(),
        };
        Ok(by_device.into_group_map().into_iter().map(queued).collect())
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let state = gate.call.syncing().state()?;
        let device = state.roster.devices().get(&queued.subject);
        let (name, writers) = device.map_or(("A device", &[][..]), |one| (&one.name, &one.writers));
        let newest = |writer: &WriterId| {
            load(
                gate.db,
                "WHERE writer = ? ORDER BY sequence DESC LIMIT ?",
                (writer.0, SHOWN_ENTRIES),
            )
        };
        let side = |entry: Entry| {
            Ok(ReviewSide {
                record_id: entry.id().to_string(),
                agent: agent::name(gate.db, entry.header.agent)?,
                device: Some(name.to_owned()),
                created_at: entry.header.time(),
                text: tokens::clip(&kinds::describe(gate.db, &entry)?, SHOWN_TOKENS).into_owned(),
            })
        };
        // Whether an entry was written before or after the removal cannot be known: its time is the removed device's word.
        let title = match count(gate.db, writers)? {
            0 => format!("Entries from {name} had not arrived when it was removed"),
            1 => format!("1 entry from {name} had not arrived when it was removed"),
            held => format!("{held} entries from {name} had not arrived when it was removed"),
        };
        let entries = writers.iter().map(newest).flatten_ok().take(SHOWN_ENTRIES);
        Ok(Description {
            title: printable(&title),
            about_id: Some(DeviceId(queued.subject).show()),
            sides: entries.map(|entry| side(entry?)).collect::<Result<_>>()?,
        })
    }

    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, _: &Verdict) -> Result<Vec<Id>> {
        tx.syncing().state()?.require_member()?;
        let shown = lasts(tx.db)?.into_iter().filter(|last| queued.records.contains(&last.id()));
        let last = shown.map(|last| (last.header.writer, last.header.sequence)).collect();
        let acceptance = roster::sign(tx, &Act::Accept { last })?;
        let (id, writer) = (acceptance.id(), acceptance.header.writer);

        // Try the change on a copy of the state, and save it last, because the state file is not
        // rolled back with the transaction.
        let mut state = State::clone(&*tx.syncing().state()?);
        if !state.roster.merge(writer, vec![acceptance.clone()]) {
            let cause = "This device has not synced since it was restored or moved.";
            return Err(Error::new(Code::Conflict, cause, "Run `baton sync` first.").into());
        }
        tx.syncing().update(|state| state.roster.merge(writer, vec![acceptance]))?;
        Ok(vec![id])
    }

    fn follow_up(&self, call: &Call) -> Result<()> {
        intake::then_reconcile(call, || release(call, &call.syncing().state()?).map(drop))
    }

    fn why_no_undo(&self) -> Option<Error> {
        let cause = "Accepted entries are in the log, and on their way to the other devices.";
        Some(Error::new(Code::Conflict, cause, "Correct or erase what they say."))
    }
}
