//! Writes a backup. It reads from one database snapshot, so other writes can continue meanwhile.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use baton_api::backup::{BackedUp, Backup, MakeBackup};
use baton_api::{Code, Error};
use baton_log::{AtomicFile, Blob, Entry};
use baton_sync::Pack;
use blake3::Hash;
use rusqlite::Connection;

use super::archive::Archive;
use super::{BLOBS, ENTRIES, FORMAT, MANIFEST, Manifest};
use crate::kernel::blobs::{self, BlobCheck};
use crate::kernel::{Call, Result, ids};
use crate::subjects::artefact;
use crate::transfer::export::{self, Absences, Written};

pub fn backup(call: &Call, MakeBackup { path }: MakeBackup) -> Result<BackedUp> {
    ids::check_absolute(&path)?;
    let unwritable = |error| Error::file("write", &path, &error);
    let tar = tar::Builder::new(export::create(call, &path)?);
    let mut writer = Writer { call, path: &path, tar, written: Written::default() };
    // Hash the blobs before opening the snapshot, because hashing is slow and an open snapshot
    // delays erasures. The results are cached, so inside the snapshot only new blobs are hashed.
    BlobCheck::of(call, call.read(|db| blobs::in_use(db, call))?, Duration::ZERO)?;
    let (holds, blobs) = call.read(|db| {
        let blobs = BlobCheck::of(call, blobs::in_use(db, call)?, Duration::MAX)?;
        let (entries, artefacts) = (baton_log::count(db)?, blobs.sound.len() as u64);
        let holds = Backup { made_at: call.now, entries, artefacts };
        let kept_local = call.syncing().all_kept_local(db)?;
        let writers = Vec::from_iter(call.shared.own_writers());
        let manifest = Manifest { format: FORMAT, holds: holds.clone(), kept_local, writers };
        writer.add_bytes(MANIFEST, &serde_json::to_vec_pretty(&manifest)?)?;
        writer.add_entries(db, entries)?;
        Ok((holds, blobs))
    })?;
    blobs.sound.iter().try_for_each(|hash| writer.add_blob(hash))?;

    let Writer { tar, written, .. } = writer;
    let left_out = [blobs.damaged.as_slice(), &blobs.absent].concat();
    let file = tar.into_inner().map_err(unwritable)?;
    let kept =
        export::put_in_place(call, file, &path, || holds_more(call, &path, &written, &left_out))?;
    Ok(BackedUp { holds, kept, damaged_artefacts: artefact::ids_of(&blobs.damaged) })
}

struct Writer<'a> {
    call: &'a Call,
    path: &'a Path,
    tar: tar::Builder<AtomicFile>,
    written: Written,
}

impl Writer<'_> {
    fn add_entries(&mut self, db: &Connection, count: u64) -> Result<()> {
        let (absences, mut pack) = (Absences::load(db, self.call)?, Pack::default());
        // Verify each entry, so that a backup which could not be restored never overwrites a good
        // backup.
        let is_sound = |entry: &Entry| {
            entry.authenticate().is_ok() && (entry.body.is_some() || absences.allows(db, entry))
        };
        for arrival in 1..=count {
            let damaged =
                || baton_log::Error::Damaged(format!("entry number {arrival} is not whole"));
            let entry = baton_log::nth(db, arrival)?.filter(is_sound).ok_or_else(damaged)?;
            self.written.note(&entry);
            pack.add(entry);
            if pack.is_full() || arrival == count {
                self.add_bytes(
                    &format!("{ENTRIES}/{arrival:012}"),
                    &std::mem::take(&mut pack).encode(),
                )?;
            }
        }
        Ok(())
    }

    /// Adds an artefact's bytes to the backup. They were verified for the manifest, and are hashed
    /// again only if the file has changed since.
    fn add_blob(&mut self, hash: &Hash) -> Result<()> {
        let Blob::Sound(blob) = self.call.shared.blobs.open(hash, Duration::MAX)? else {
            let cause = "An artefact was erased or changed while the backup was being made.";
            return Err(
                Error::new(Code::Conflict, cause, "No file was replaced. Back up again.").into()
            );
        };
        self.add(&format!("{BLOBS}/{hash}"), blob.metadata()?.len(), blob)
    }

    fn add_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.add(name, bytes.len() as u64, bytes)
    }

    fn add(&mut self, name: &str, size: u64, contents: impl Read) -> Result<()> {
        let mut header = tar::Header::new_ustar();
        header.set_size(size);
        header.set_mode(0o600);
        header.set_mtime(self.call.now.as_second().try_into().unwrap_or(0));
        let appended = self.tar.append_data(&mut header, name, contents);
        Ok(appended.map_err(|error| Error::file("write", self.path, &error))?)
    }
}

/// Whether the existing file at `path` is a backup with data that the new backup lacks: an entry or
/// body that was not `written`, or an intact copy of a blob that was `left_out`. A backup too
/// damaged or too new to read is assumed to hold more.
fn holds_more(call: &Call, path: &Path, written: &Written, left_out: &[Hash]) -> Result<bool> {
    let Some(earlier) = Archive::open(File::open(path)?)? else { return Ok(false) };
    if earlier.has_gap || earlier.manifest()?.format != FORMAT {
        return Ok(true);
    }
    for (hash, member) in earlier.blobs.iter().filter(|(hash, _)| left_out.contains(hash)) {
        if baton_log::hash_of(earlier.read(*member)?)? == *hash {
            return Ok(true);
        }
    }
    call.read(|db| {
        for pack in &earlier.packs {
            for entry in earlier.entries(*pack)? {
                if written.lacks(db, call, &entry)? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    })
}
