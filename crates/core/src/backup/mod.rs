//! Backups: a tar file of a manifest, the entries in their order of arrival, and the artefacts. It holds no key.

mod carry;
mod database;
mod restore;
mod withdrawals;

#[cfg(test)]
mod tests;

use std::fs::File;
use std::io::{self, Read};

use baton_api::Error;
use baton_api::backup::{Backup, MakeBackup};
use baton_log::{Id, PrivateFile};
use baton_sync::Pack;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::restore::Staged;
use crate::proof::{self, Absences};
use crate::{Call, Result, Subject, artefact, erasure};

pub static SUBJECT: Subject =
    Subject { views: "", migrations: &[], kinds: &[], operations: |router| router.on(backup) };

const FORMAT: u32 = 1;
const MANIFEST: &str = "baton-backup.json";
const ENTRIES: &str = "entries";
const BLOBS: &str = baton_log::Blobs::FOLDER;

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    holds: Backup,
    /// The projects that must not be synced, on whatever machine they are restored.
    #[serde(default)]
    kept_local: Vec<Id>,
}

/// From one snapshot, so writes go on meanwhile.
fn backup(call: &Call, input: MakeBackup) -> Result<Backup> {
    proof::check_absolute(&input.path)?;
    let unwritable = |error| Error::file("write", &input.path, &error);
    let mut tar = tar::Builder::new(proof::create(call, &input.path).map_err(unwritable)?);
    let mut add = |name: String, size: usize, contents: &mut dyn Read| {
        append(&mut tar, &name, size as u64, contents, call).map_err(unwritable)
    };
    let (holds, blobs) = call.read(|db| {
        let hashes = artefact::recorded(db)?.into_iter().map(|(hash, ..)| hash).unique();
        let blobs = hashes.filter(|hash| call.shared.blobs.path(hash).exists()).collect_vec();
        let (entries, artefacts) = (baton_log::count(db)?, blobs.len() as u64);
        let holds = Backup { made_at: call.now, entries, artefacts };
        let manifest = serde_json::to_vec_pretty(&Manifest {
            format: FORMAT,
            holds: holds.clone(),
            kept_local: call.read(|db| call.shared.syncing.all_kept_local(db))?,
        })?;
        add(MANIFEST.into(), manifest.len(), &mut manifest.as_slice())?;

        let (absences, mut pack) = (Absences::load(db)?, Pack::default());
        for arrival in 1..=entries {
            let entry = baton_log::nth(db, arrival)?;
            // A backup that could not be restored must not replace one that could.
            let is_sound = |entry: &baton_log::Entry| match &entry.body {
                Some(body) => body.commitment() == entry.header.commitment,
                None => absences.excuse(db, entry),
            };
            let damaged =
                || baton_log::Error::Damaged(format!("entry number {arrival} is not whole"));
            pack.add(entry.filter(is_sound).ok_or_else(damaged)?);
            if pack.is_full() || arrival == entries {
                let bytes = std::mem::take(&mut pack).encode();
                add(format!("{ENTRIES}/{arrival:012}"), bytes.len(), &mut bytes.as_slice())?;
            }
        }
        Ok((holds, blobs))
    })?;
    for hash in blobs {
        let mut blob = File::open(call.shared.blobs.path(&hash))?;
        add(format!("{BLOBS}/{hash}"), blob.metadata()?.len() as usize, &mut blob)?;
    }
    tar.into_inner().and_then(PrivateFile::commit).map_err(unwritable)?;
    erasure::note_copy_on_disk(call, &input.path)?;
    Ok(holds)
}

fn append(
    tar: &mut tar::Builder<PrivateFile>,
    name: &str,
    size: u64,
    contents: &mut dyn Read,
    call: &Call,
) -> io::Result<()> {
    let mut header = tar::Header::new_ustar();
    header.set_size(size);
    header.set_mode(0o600);
    header.set_mtime(call.now.as_second().try_into().unwrap_or(0));
    tar.append_data(&mut header, name, contents)
}
