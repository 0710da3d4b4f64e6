//! Remembers the local agents that have called lately, so that their grants need not be read for each call.

use std::collections::HashMap;

use baton_api::wire::{Identity, Origin};
use parking_lot::Mutex;

use super::{Caller, identify};
use crate::kernel::{Failure, Result, Shared, Source};

const REMEMBERED: usize = 256;

/// By an agent's name and run: the caller, and the length of the log when it was identified.
#[derive(Default)]
pub struct KnownCallers(Mutex<HashMap<Key, (Caller, u64)>>);

type Key = (String, Option<String>);

/// Like [`identify`], but reads the database only if the caller's grant may have changed.
pub fn identify_quickly(shared: &Shared, source: &Source) -> Result<Caller> {
    let Source::Socket(Origin { identity: Identity::Agent(name), run, .. }) = source else {
        return shared.store.read(|db| identify(db, source));
    };
    let (KnownCallers(known), key) = (shared.state(), (name.clone(), run.clone()));
    if let Some((caller, entries)) = known.lock().get(&key)
        && shared.routine.has_held_since(*entries)
    {
        return Ok(caller.clone());
    }
    let (caller, entries) =
        shared.store.read(|db| Ok::<_, Failure>((identify(db, source)?, baton_log::count(db)?)))?;
    let mut known = known.lock();
    if known.len() >= REMEMBERED {
        known.clear();
    }
    known.insert(key, (caller.clone(), entries));
    Ok(caller)
}
