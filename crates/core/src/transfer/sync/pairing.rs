//! Creating a group of paired devices, and joining or leaving one. Everything passes through the
//! remote, so two devices never need to be online together.

use baton_api::sync::{
    DeviceRemoved, GetSyncStatus, InitSync, Invitation, JoinSync, LeaveSync, MakeInvite, Paired,
    RemoveDevice, RenameDevice, SyncStatus,
};
use baton_api::{Code, Error};
use baton_log::{Id, WriterId};
use baton_sync::{Act, Roster, RosterFile, SecretKey, Standing};
use itertools::Itertools;
use jiff::Timestamp;

use super::remotes::{self, Link};
use super::{remote_files, roster, round, status};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, ids, sql};
use crate::subjects::device::state::State;
use crate::subjects::device::{DeviceId, receipts};

const INVITE_SECONDS: u64 = 7 * 24 * 60 * 60;
const ASK_AGAIN: &str = "Run `baton sync invite` on a paired device, and use the new code.";

/// Starts a new group of devices with this remote. If this device is already paired, the remote is
/// only added.
pub fn init(call: &Call, input: InitSync) -> Result<Paired> {
    let _guard = call.syncing().exclusive.lock();
    let link = Link::named(call, &input.remote, input.bucket)?;
    let mut recovery_code = None;
    if call.syncing().state()?.device.is_some() {
        remotes::attach(call, link)?;
    } else {
        let name = device_name(call, input.name)?;
        link.claim(&[])?;
        enter(call, Roster::default(), name, None)?;
        link.keep(call)?;
        recovery_code = Some(issue(call, None)?);
    }
    let invite = issue(call, Some(call.expiry(INVITE_SECONDS)?))?;
    Ok(Paired { invite: Some(invite), recovery_code, ..paired(call)? })
}

pub fn invite(call: &Call, input: MakeInvite) -> Result<Invitation> {
    let _guard = call.syncing().exclusive.lock();
    let lifetime = (!input.recovery).then(|| input.ttl_seconds.unwrap_or(INVITE_SECONDS));
    let expires_at = lifetime.map(|seconds| call.expiry(seconds)).transpose()?;
    let invite = issue(call, expires_at)?;
    if input.recovery {
        // Change the group's key, because the old recovery code may still decrypt a roster file that
        // another device left on a remote.
        roster::start_key(call)?;
    }
    Ok(Invitation { invite, expires_at, remotes: round::with_all(call)?.remotes })
}

/// Creates an invite code, or a recovery code if there is no expiry. The code is not stored, so it
/// cannot be shown again.
fn issue(call: &Call, expires_at: Option<Timestamp>) -> Result<String> {
    call.syncing().state()?.require_member()?;
    roster::make_due_changes(call)?;
    let (secret_key, expires_ms) =
        (SecretKey::generate(), expires_at.map(Timestamp::as_millisecond));
    roster::sign_and_apply(call, Act::Invite { public_key: secret_key.public_key(), expires_ms })?;
    Ok(secret_key.code(if expires_at.is_some() { "invite" } else { "recovery" }))
}

/// Joins a group of devices. Nothing is stored until the invite has been verified. If this device
/// is already in the group, the remote is only added.
pub fn join(call: &Call, input: JoinSync) -> Result<Paired> {
    let _guard = call.syncing().exclusive.lock();
    let name = device_name(call, input.name)?;
    let invite = SecretKey::from_code(&input.invite).ok_or_else(|| {
        Error::invalid(
            "That is not an invite, or a part of it is mistyped.",
            "Copy the whole code.",
        )
    })?;
    let link = || Link::named(call, &input.remote, input.bucket.clone());
    let state = call.syncing().state()?;
    if state.device.is_some() && !state.is_removed() {
        remotes::attach(call, link()?).map_err(|failure| match failure.0.code {
            Code::Conflict => {
                let cause = "This device is paired with others than those at that remote.";
                Error::new(Code::Conflict, cause, "Run `baton sync leave` first.").into()
            }
            _ => failure,
        })?;
        let paired = paired(call)?;
        // The sync just done may have revealed that this device was removed. If so, go on and join
        // as a new device.
        if !call.syncing().state()?.is_removed() {
            return Ok(paired);
        }
    }

    let link = link()?;
    let roster_files = roster_files_for(&link, &invite)?;
    let mut theirs = Roster::default();
    for (uploader, roster_file) in &roster_files {
        theirs.merge(*uploader, roster_file.roster.clone());
    }
    check_open(&theirs, &invite, call.now)?;
    forget(call)?;
    enter(call, theirs, name, Some(&invite))?;
    for (uploader, roster_file) in roster_files {
        roster::take(call, uploader, roster_file)?;
    }
    link.keep(call)?;
    paired(call)
}

/// Decrypts the remote's roster files (its lists of paired devices) with the invite, and then with
/// the keys found in those, since newer roster files show whether the invite was already used. The
/// longest roster comes first.
fn roster_files_for(link: &Link, invite: &SecretKey) -> Result<Vec<(WriterId, RosterFile)>> {
    let sealed = link.roster_files()?;
    let open = |secret_keys: &[SecretKey]| {
        let opened =
            sealed.iter().flat_map(|(file, bytes)| RosterFile::open(file, bytes, secret_keys));
        opened.sorted_by_key(|(_, roster_file)| usize::MAX - roster_file.roster.len()).collect_vec()
    };
    let keys = open(std::slice::from_ref(invite)).into_iter().flat_map(|(_, opened)| opened.keys);
    let secret_keys = keys.unique_by(SecretKey::recipient).chain([invite.clone()]).collect_vec();
    Ok(open(&secret_keys))
}

fn check_open(roster: &Roster, invite: &SecretKey, now: Timestamp) -> Result<()> {
    let refusal = match roster.invite(&invite.public_key()) {
        None => Error::new(
            Code::Unauthenticated,
            "That invite opens nothing at this remote: it is for other devices, used or expired, or has not arrived yet.",
            ASK_AGAIN,
        ),
        Some(invite) if invite.is_spent => {
            Error::new(Code::AlreadyAccepted, "That code has been used, or replaced.", ASK_AGAIN)
        }
        Some(open) => match open.expires_ms.map(sql::time).filter(|expiry| now >= *expiry) {
            Some(expiry) => {
                let cause =
                    format!("That invite expired at {expiry}, and this device's clock says {now}.");
                Error::new(Code::Expired, cause, ASK_AGAIN)
            }
            None => return Ok(()),
        },
    };
    Err(refusal.into())
}

/// Adds this machine to `roster`, the list of paired devices, as a new device. Without an invite,
/// it becomes the first device of a new group.
fn enter(call: &Call, mut roster: Roster, name: String, invite: Option<&SecretKey>) -> Result<()> {
    let device = SecretKey::generate();
    call.keep_secret_key(&device)?;
    if roster.standing(&call.shared.signer().id().fingerprint()) != Standing::Unknown {
        call.shared.renew_signer()?;
    }
    let writer = call.shared.signer().id();
    let admission = Act::admit(writer, device.public_key(), name, invite.unwrap_or(&device));
    roster.merge(writer, vec![call.write_aside(move |tx| roster::sign(tx, &admission))?]);
    call.syncing()
        .update(|state| (state.device, state.roster) = (Some(device.public_key()), roster))
}

fn device_name(call: &Call, name: Option<String>) -> Result<String> {
    let name = name.unwrap_or_else(|| call.shared.environment.host_name.clone());
    ids::check_name("name", &name)?;
    Ok(name.trim().to_owned())
}

fn paired(call: &Call) -> Result<Paired> {
    Ok(Paired {
        remotes: round::with_all(call)?.remotes,
        device_id: DeviceId(call.syncing().state()?.device()?.id()).show(),
        invite: None,
        recovery_code: None,
    })
}

/// Removes a device from the group. This does not sync first, so that whatever a lost device has
/// sent meanwhile is held for the person's review.
pub fn remove(call: &Call, input: RemoveDevice) -> Result<DeviceRemoved> {
    let _guard = call.syncing().exclusive.lock();
    let state = call.syncing().state()?;
    state.require_member()?;
    let device = named(&state.roster, input.device.trim())?;
    if device == state.device()?.id() {
        let next_step = "Remove it from another device, or run `baton sync leave`.";
        return Err(Error::invalid("That is this device.", next_step).into());
    }
    if !state.roster.is_removed(device) {
        roster::make_due_changes(call)?;
        roster::remove(call, &state.roster, device)?;
    }
    let recovery_code =
        state.roster.made_recovery_code(device).then(|| issue(call, None)).transpose()?;
    Ok(DeviceRemoved { recovery_code, remotes: round::with_all(call)?.remotes })
}

pub fn rename(call: &Call, input: RenameDevice) -> Result<SyncStatus> {
    let _guard = call.syncing().exclusive.lock();
    let state = call.syncing().state()?;
    state.require_member()?;
    let device = match input.device {
        Some(text) => named(&state.roster, text.trim())?,
        None => state.device()?.id(),
    };
    let name = device_name(call, Some(input.name))?;
    roster::make_due_changes(call)?;
    roster::sign_and_apply(call, state.roster.next_name(device, name))?;
    call.shared.store.signal_change();
    status::status(call, GetSyncStatus {})
}

fn named(roster: &Roster, text: &str) -> Result<Id> {
    let lowered = text.to_lowercase();
    let is_meant = |id: &Id| {
        roster.devices()[id].name.to_lowercase() == lowered
            || (lowered.starts_with(DeviceId::PREFIX) && DeviceId(*id).show().starts_with(&lowered))
    };
    let meant = roster.devices().keys().copied().filter(is_meant);
    // If a removed device and a current device have the same name, choose the current one.
    match meant.min_set_by_key(|id| roster.is_removed(*id)).as_slice() {
        [] => Err(DeviceId::unknown_text(text).into()),
        [one] => Ok(*one),
        several => {
            let cause = format!(
                "Several devices are `{text:.64}`: {}.",
                several.iter().map(|id| DeviceId(*id).show()).join(", ")
            );
            Err(Error::invalid(cause, "Give the id of one.").into())
        }
    }
}

pub fn leave(call: &Call, _: LeaveSync) -> Result<SyncStatus> {
    let _guard = call.syncing().exclusive.lock();
    call.syncing().state()?.device()?;
    forget(call)?;
    call.shared.store.signal_change();
    status::status(call, GetSyncStatus {})
}

/// Discards the pairing and the remotes. The person's settings, such as which projects are excluded
/// from sync, stay.
fn forget(call: &Call) -> Result<()> {
    let State { remotes, .. } = call.syncing().update(|state| {
        let State { artefact_cap_bytes, background, .. } = *state;
        let (kept_local, excepted) = (state.kept_local.clone(), state.excepted.clone());
        std::mem::replace(
            state,
            State { kept_local, excepted, artefact_cap_bytes, background, ..State::default() },
        )
    })?;
    call.syncing().health.lock().clear();
    receipts::forget_all(call)?;
    remotes.iter().try_for_each(|remote| remote_files::forget_all(call, remote.to_string()))
}
