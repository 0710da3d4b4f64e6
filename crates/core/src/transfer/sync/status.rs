//! Reports the status of sync, and changes its settings.

use baton_api::Error;
use baton_api::sync::{
    ConfigureSync, Device, GetSyncStatus, LocalProject, RemoteStatus, SyncStatus,
};
use baton_log::Id;
use baton_sync::Contents;
use itertools::Itertools;
use rusqlite::Connection;

use super::held;
use super::readiness::Readiness;
use super::remote_files::{self, ReadResult};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{self, Sql};
use crate::kernel::workspace::WorkspaceId;
use crate::kernel::workspace::{self, Joins};
use crate::kernel::{Call, Result};
use crate::subjects::device::DeviceId;
use crate::subjects::device::state::State;

pub fn status(call: &Call, _: GetSyncStatus) -> Result<SyncStatus> {
    let state = call.syncing().state()?;
    call.read(|db| {
        let project = |id: &Id| -> Result<_> {
            Ok(LocalProject {
                workspace_id: WorkspaceId(*id).show(),
                name: workspace::name(db, *id)?,
            })
        };
        let remotes = state.remotes.iter().map(|location| remote(db, call, location.to_string()));
        let mut remotes: Vec<RemoteStatus> = remotes.try_collect()?;
        if remotes.iter().any(|remote| !remote.away && remote.error.is_none()) {
            remotes.iter_mut().filter(|remote| remote.away).for_each(|remote| remote.error = None);
        }
        let readiness = Readiness::load(db, call, &state)?;
        let joins = Joins::load(db)?;
        let progress = call.syncing().progress.lock().clone();
        Ok(SyncStatus {
            paired: state.device.is_some(),
            host_name: call.shared.environment.host_name.clone(),
            removed: state.is_removed(),
            devices: devices(db, &state, &readiness, &remotes)?,
            remotes,
            awaiting_erasures: readiness.awaiting_erasures()?,
            over_cap: readiness.over_cap(),
            kept_local: state
                .all_kept_local(db)?
                .iter()
                .unique_by(|id| joins.representative(**id))
                .map(project)
                .try_collect()?,
            artefact_cap_bytes: state.artefact_cap_bytes,
            background: state.background,
            progress,
        })
    })
}

fn remote(db: &Connection, call: &Call, remote: String) -> Result<RemoteStatus> {
    let (mut there, mut unread) = (Contents::default(), Vec::new());
    for (path, _, result) in remote_files::remembered(db, &remote)? {
        unread.extend(result.unread(&path));
        if let ReadResult::Pack(contents) = result {
            there.extend(&contents);
        }
    }
    let sql = "SELECT CAST(value AS INTEGER) FROM properties WHERE name = 'synced ' || ?";
    let stored = db.value(sql, [&remote])?.map(sql::time);
    let entries_waiting = baton_log::count(db)?.saturating_sub(there.count());
    let all = call.syncing().health.lock();
    let health = all.get(&remote);
    unread.extend(health.into_iter().flat_map(|health| health.unreadable_folders.clone()));
    Ok(RemoteStatus {
        synced_at: health.and_then(|health| health.synced_at).or(stored),
        error: health.and_then(|health| health.error.clone()),
        found_at: health.and_then(|health| health.found_at.clone()),
        away: health.is_some_and(|health| health.is_away),
        entries_waiting,
        unread,
        remote,
    })
}

pub(super) fn note_synced(call: &Call, remote: &str) -> Result<()> {
    let row = (remote.to_owned(), call.now.as_millisecond());
    call.write_aside(move |tx| tx.db.run("REPLACE INTO properties VALUES ('synced ' || ?, ?)", row))
}

/// The devices in the list of paired devices, with this device first and removed devices last.
fn devices(
    db: &Connection,
    state: &State,
    readiness: &Readiness<'_>,
    remotes: &[RemoteStatus],
) -> Result<Vec<Device>> {
    let mut devices = Vec::new();
    for (id, device) in state.roster.devices() {
        let mut lasts =
            device.writers.iter().map(|writer| baton_log::last_of(db, *writer)).flatten_ok();
        let newest = lasts.fold_ok(device.joined_ms, |newest, last| newest.max(last.unix_ms))?;
        let is_this = state.device.as_ref() == Some(&device.public_key);
        let synced_at = match is_this {
            true => remotes.iter().filter_map(|remote| remote.synced_at).max(),
            false => readiness.receipts.synced_at(*id),
        };
        devices.push(Device {
            device_id: DeviceId(*id).show(),
            name: device.name.clone(),
            is_this,
            removed: state.roster.is_removed(*id),
            joined_at: sql::time(device.joined_ms),
            heard_at: sql::time(newest),
            synced_at,
            lacks: readiness.tally(*id)?,
            entries_held: held::count(db, &device.writers)?,
        });
    }
    devices.sort_by_key(|device| (!device.is_this, device.removed, device.joined_at));
    Ok(devices)
}

pub fn configure(call: &Call, input: ConfigureSync) -> Result<SyncStatus> {
    let project = |name: String| match workspace::named(call, &name, None)?.id.some() {
        Some(id) => call.read(|db| Ok(Joins::load(db)?.members(id))),
        None => {
            let cause = format!("`{name:.200}` is not a project.");
            Err(Error::invalid(cause, "Name a project's folder or id.").into())
        }
    };
    let kept = input.keep_local.map(project).transpose()?.unwrap_or_default();
    let shared = input.share.map(project).transpose()?.unwrap_or_default();
    let inside = call.read(|db| workspace::covered_by(db, &kept.iter().copied().collect()))?;
    let mut others = call.syncing().state()?.kept_local.clone();
    others.retain(|id| !shared.contains(id));
    let still_covered = call.read(|db| workspace::covered_by(db, &others))?;
    call.syncing().update(|state| {
        state.kept_local.retain(|id| !shared.contains(id));
        state.excepted.extend(shared.iter().filter(|id| still_covered.contains(id)));
        state.excepted.retain(|id| !inside.contains(id));
        state.kept_local.extend(kept);
        state.artefact_cap_bytes = input.artefact_cap_bytes.unwrap_or(state.artefact_cap_bytes);
        state.background = input.background.unwrap_or(state.background);
    })?;
    call.shared.store.signal_change();
    status(call, GetSyncStatus {})
}

impl Call {
    /// The sync problems that `baton status` shows. An unplugged drive does not count as a problem.
    pub fn sync_warnings(&self) -> Vec<String> {
        let state = match self.syncing().state() {
            Ok(state) => state,
            Err(failure) => return vec![failure.0.cause],
        };
        let mut warnings = Vec::new();
        if state.is_removed() {
            warnings
                .push("This device has been removed from sync, and receives nothing new.".into());
        }
        let all = self.syncing().health.lock();
        for location in &state.remotes {
            let Some(health) = all.get(&location.to_string()).filter(|health| !health.is_away)
            else {
                continue;
            };
            warnings.extend(health.error.as_ref().map(|error| error.cause.clone()));
            if !health.unreadable_folders.is_empty() {
                warnings.push(format!(
                    "A device's folder on {location} cannot be read; `baton sync status` names it."
                ));
            }
            if health.last_round.iter().flat_map(|(_, unread)| unread).any(|file| file.refused) {
                warnings.push(format!(
                    "Files on {location} were refused; `baton sync status` names them."
                ));
            }
        }
        warnings
    }
}
