//! Taking, renewing and ending leases.

use baton_api::lease::{
    AcquireLease, ForceRelease, Lease, LeaseAcquired, LeaseStatus, ReleaseLease,
};
use baton_api::{Code, Error, limits};
use itertools::Itertools;

use super::LeaseId;
use super::resource::Resource;
use super::stored::{Release, StoredLease};
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result, Tx, sql};

const USUAL_LIFE_SECONDS: u64 = 30 * 60;
const LONGEST_LIFE_MS: i64 = 24 * 60 * 60 * 1000;
const HISTORY_MS: i64 = 7 * LONGEST_LIFE_MS;
const OVERLAPS_SHOWN: usize = 5;

pub fn acquire(call: &Call, input: AcquireLease) -> Result<LeaseAcquired> {
    let resource = Resource::parse(&call.place, &input.resource)?;
    let (now, ends_ms) = (call.now.as_millisecond(), end(call, &input)?);
    let reason = checked_note(input.reason)?;
    call.write(move |tx| {
        tx.db.execute("DELETE FROM leases WHERE ends < ?", [now - HISTORY_MS])?;
        let (own, others): (Vec<_>, Vec<_>) = StoredLease::held(tx.db, tx)?
            .into_iter()
            .filter(|lease| lease.resource.overlaps(&resource))
            .partition(|lease| lease.is_held_by(tx));
        let overlaps: Vec<Lease> = others
            .iter()
            .take(OVERLAPS_SHOWN)
            .map(|lease| lease.describe(tx.db, tx))
            .try_collect()?;
        let overlap = overlaps.first().map(|first| describe_overlap(first, others.len() - 1));
        if let Some(cause) =
            overlap.as_ref().filter(|_| tx.shared.environment.settings.leases.enforce)
        {
            let next_step = "Work elsewhere until then, or ask the person to release it.";
            return Err(Error::new(Code::Conflict, cause, next_step).into());
        }

        let earlier = own.into_iter().find(|lease| lease.resource.is(&resource));
        let earlier = earlier.as_ref();
        let lease = StoredLease {
            id: earlier.map_or_else(LeaseId::random, |lease| lease.id),
            workspace: tx.place.id,
            resource,
            mode: input.mode.or(earlier.map(|lease| lease.mode)).unwrap_or_default(),
            holder: tx.caller.id,
            conversation: tx.caller.conversation,
            reason: reason.or_else(|| earlier?.reason.clone()),
            acquired_ms: earlier.map_or(now, |lease| lease.acquired_ms),
            ends_ms,
            release: None,
        };
        lease.save(tx.db)?;
        Ok(LeaseAcquired {
            lease: lease.describe(tx.db, tx)?,
            reentrant: earlier.is_some(),
            overlaps,
            notice: overlap.map(|overlap| format!("{overlap} Your changes may collide.")),
        })
    })
}

pub fn release(call: &Call, input: ReleaseLease) -> Result<Lease> {
    let resource = Resource::parse(&call.place, &input.resource)?;
    let commit = checked_note(input.release_commit_sha)?;
    call.write(move |tx| {
        let is_it = |lease: &StoredLease| lease.is_held_by(tx) && lease.resource.is(&resource);
        let lease = StoredLease::held(tx.db, tx)?.into_iter().find(is_it).ok_or_else(|| {
            let cause =
                format!("You hold no lease on {:.200}; it may have expired.", resource.to_string());
            Error::not_found(cause, "`list_punchcards` shows who holds what.")
        })?;
        mark_released(tx, lease, Release::ByHolder { commit })
    })
}

pub fn force_release(call: &Call, input: ForceRelease) -> Result<Lease> {
    if !input.confirm {
        let next_step = "Pass true to end a lease that its holder may still rely on.";
        return Err(Error::invalid("`confirm` is false.", next_step).into());
    }
    let id = LeaseId::parse(&input.lease_id)?;
    let reason = checked_note(input.reason)?;
    call.write(move |tx| {
        let lease = StoredLease::select(tx.db, "SELECT card FROM leases WHERE id = ?", [id])?.pop();
        let lease = lease.ok_or_else(|| id.unknown())?;
        if lease.status(tx) != LeaseStatus::Held {
            return lease.describe(tx.db, tx);
        }
        mark_released(tx, lease, Release::Forced { by: tx.caller.name().to_owned(), reason })
    })
}

fn mark_released(tx: &Tx<'_>, lease: StoredLease, how: Release) -> Result<Lease> {
    let lease = StoredLease { release: Some(how), ends_ms: tx.now.as_millisecond(), ..lease };
    lease.save(tx.db)?;
    lease.describe(tx.db, tx)
}

fn end(call: &Call, input: &AcquireLease) -> Result<i64> {
    let (argument, ends_ms) = match (input.ttl_seconds, input.expires_at_unix_ms) {
        (None, Some(ends_ms)) => ("expires_at_unix_ms", ends_ms),
        (ttl, _) => {
            ("ttl_seconds", call.expiry(ttl.unwrap_or(USUAL_LIFE_SECONDS))?.as_millisecond())
        }
    };
    if (1..=LONGEST_LIFE_MS).contains(&ends_ms.saturating_sub(call.now.as_millisecond())) {
        return Ok(ends_ms);
    }
    let cause = format!("`{argument}` does not end the lease within the next 24 hours.");
    Err(Error::invalid(cause, "Leave it out for 30 minutes, and punch in again to renew.").into())
}

/// Checks the length of a lease's note and masks its secrets, since every agent in the project can
/// read it.
fn checked_note(text: Option<String>) -> Result<Option<String>> {
    limits::LEASE_NOTE.check(text.as_ref().map_or(0, String::len))?;
    Ok(text.map(|text| baton_guard::secrets::mask(&text).text.into_owned()))
}

fn describe_overlap(first: &Lease, more: usize) -> String {
    let Lease { holder, resource, id, .. } = first;
    let until = sql::time(first.expires_at_unix_ms);
    let more = if more > 0 { format!(", and {more} more lease(s) overlap") } else { String::new() };
    format!("{holder} holds {resource:?} until {until:.0} ({id}){more}.")
}
