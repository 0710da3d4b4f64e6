//! Restores a backup. The new store is built and verified next to the current store, which stays
//! untouched until a single rename replaces it.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use baton_api::backup::{Backup, MakeBackup, NewerEntries, Restored};
use baton_api::{Code, Error, Home, Operation, limits};
use baton_log::{Entry, Signer, Transit};

use super::archive::Archive;
use super::previous_store::{self, Aside};
use super::{BLOBS, FORMAT, Manifest, database, inherit};
use crate::flows::erase;
use crate::kernel::Subjects;
use crate::kernel::engine::{DATABASE_FILE, KEY_FILE};
use crate::kernel::{Call, Core, Environment, Result, Router, blobs, erasure};
use crate::subjects::{artefact, constraint, device};
use crate::transfer::{export, intake};

/// A verified new store, built from a backup or a database file, that has not replaced the current
/// store yet. Dropping it deletes its files.
pub struct Staged {
    pub holds: Backup,
    /// The ids of artefacts that are in the log, but whose bytes are missing or damaged in the
    /// backup.
    pub missing_artefacts: Vec<String>,
    core: Core,
    home: Home,
    transit: Transit,
    is_rescued_file: bool,
}

impl Staged {
    pub(crate) fn with_subjects(
        subjects: Subjects,
        file: &Path,
        environment: Environment,
    ) -> baton_api::Result<Self> {
        let home = environment.home.clone();
        home.create()?;
        let unreadable = |error| Error::file("read", file, &error);
        if !file.metadata().map_err(unreadable)?.is_file() {
            return Err(not_a_backup(file));
        }
        let mut reader = BufReader::new(File::open(file).map_err(unreadable)?);
        let is_database =
            reader.fill_buf().map_err(unreadable)?.starts_with(baton_log::DATABASE_MAGIC);
        let transit = Transit::begin(home.path())
            .map_err(|error| Error::file("write in", home.path(), &error))?;
        let stage = Home::at(transit.folder())?;
        let core = Core::with_subjects(
            subjects,
            Environment { home: stage, ..environment },
            Router::default(),
        )?;
        let call = core.own_call(MakeBackup::NAME)?;
        let holds = if is_database {
            database::take(&call, file, &home)?
        } else {
            erase::note_copy_on_disk(&call, &std::path::absolute(file).map_err(unreadable)?)?;
            unpack(&call, file, reader.into_inner())?
        };
        check(&call, file)?;
        let is_rescued_file = database::is_rescued_file(file, &home);
        let mut missing = call.read(|db| blobs::in_use(db, &call))?;
        missing.retain(|hash| !call.shared.blobs.path(hash).exists());
        let missing_artefacts = artefact::ids_of(&missing);
        Ok(Self { holds, missing_artefacts, core, home, transit, is_rescued_file })
    }

    /// A summary of the current store's entries that the backup lacks. `None` if the current store
    /// is too damaged to read.
    pub fn newer(&self) -> Option<NewerEntries> {
        let present = self.home.path().join(DATABASE_FILE);
        // Prefer the file rescued from a damaged store, which holds more than the damaged store
        // itself.
        let Some(store) =
            [baton_log::rescued_file(&present), present].into_iter().find(|it| it.exists())
        else {
            return Some(NewerEntries::default());
        };
        database::newer_entries(&self.core.own_call(MakeBackup::NAME).ok()?, &store).ok()
    }

    /// Replaces the current store with the new one. The caller must hold the data folder's lock.
    pub fn replace(self) -> baton_api::Result<Restored> {
        Ok(self.swap()?)
    }

    fn swap(self) -> Result<Restored> {
        let call = self.core.own_call(MakeBackup::NAME)?;
        let (data, stage) = (self.home.path(), self.transit.folder());
        previous_store::settle_unfinished(data)?;
        let mut restored = Restored {
            newer: self.newer(),
            backup: self.holds,
            missing_artefacts: self.missing_artefacts,
            set_aside: None,
            applied_again: 0,
            warning: None,
        };
        let present = data.join(DATABASE_FILE);
        let rescued = baton_log::rescued_file(&present);
        let aside = (present.exists() || rescued.exists()).then(|| Aside::new(data, call.now));
        restored.set_aside = aside.as_ref().map(Aside::path);
        if aside.is_some() {
            // Prefer the file rescued from a damaged store, which holds more than the damaged store
            // itself.
            let read = |database| inherit::Inheritance::read(database, call.shared.subjects);
            match read(&rescued).or_else(|_| read(&present)) {
                Ok(inheritance) => restored.applied_again = inheritance.apply(&call)?,
                Err(_) if self.is_rescued_file => {}
                Err(_) => {
                    let warning = "The replaced store could not be read, so erasures and revocations made since the backup are not applied.";
                    restored.warning = Some(warning.into());
                }
            }
        }
        erase::note_restore(&call)?;
        device::Syncing::new(&self.home).keep_local(call.syncing().kept_local()?)?;
        Signer::remember(&data.join(KEY_FILE), call.shared.own_writers())?;
        drop(call);
        self.core.close();
        drop(self.core);

        aside.as_ref().map_or(Ok(()), Aside::begin)?;
        previous_store::link_all(&stage.join(BLOBS), &data.join(BLOBS))?;
        // Delete the signing key too. The restored store then starts a new hash chain, and does not
        // fork the old chain.
        for name in previous_store::side_files().iter().map(String::as_str).chain([KEY_FILE]) {
            if data.join(name).exists() {
                fs::remove_file(data.join(name))?;
            }
        }
        fs::rename(stage.join(DATABASE_FILE), &present)?;
        aside.as_ref().map_or(Ok(()), Aside::finish)?;
        constraint::move_rules_file(stage, data);
        // Move the rescued file last, because its presence is what stops a daemon from starting on
        // the damaged store.
        if let Some(aside) = restored.set_aside.as_ref().filter(|_| rescued.exists()) {
            fs::rename(&rescued, baton_log::rescued_file(&aside.join(DATABASE_FILE)))?;
        }
        #[cfg(unix)]
        for folder in [&data.join(BLOBS), data] {
            baton_log::flush_folder(folder)?;
        }
        Ok(restored)
    }
}

fn unpack(call: &Call, file: &Path, opened: File) -> Result<Backup> {
    let damaged = |how: &dyn Display| damaged(file, how);
    let unreadable = |error| Error::file("read", file, &error);
    let archive = Archive::open(opened).map_err(unreadable)?.ok_or_else(|| not_a_backup(file))?;
    let Manifest { format, holds, kept_local, writers } =
        archive.manifest().map_err(|_| damaged(&"its manifest cannot be read"))?;
    if format != FORMAT {
        let cause = format!("The backup is of format {format}.");
        return Err(
            Error::new(Code::StoreTooNew, cause, "Upgrade Baton. Nothing was changed.").into()
        );
    }
    if archive.is_cut_short || (!archive.has_gap && (archive.blobs.len() as u64) < holds.artefacts)
    {
        return Err(damaged(&"it is cut short").into());
    }
    for pack in &archive.packs {
        admit(call, archive.entries(*pack).map_err(|error| damaged(&error))?)?;
    }
    if call.entries()? != holds.entries {
        return Err(damaged(&"it holds less than it says").into());
    }
    // A damaged blob is stored under the hash of its damaged bytes. No record refers to that hash,
    // so the blob is deleted later as unused.
    let mut artefacts = 0;
    for (hash, member) in &archive.blobs {
        artefacts +=
            u64::from(keep_blob(call, archive.read(*member).map_err(unreadable)?)? == *hash);
    }
    call.syncing().keep_local(kept_local)?;
    Signer::remember(&call.shared.environment.home.path().join(KEY_FILE), writers)?;
    Ok(Backup { artefacts, ..holds })
}

fn check(call: &Call, file: &Path) -> Result<()> {
    if let Some((entry, fault)) = export::verify_store(call)?.fault {
        return Err(damaged(file, &format!("it holds entry {entry}, and {fault}")).into());
    }
    blobs::sweep(call)
}

pub(super) fn keep_blob(call: &Call, bytes: impl Read) -> Result<blake3::Hash> {
    let mut transit = Transit::begin(call.shared.environment.home.path())?;
    io::copy(&mut bytes.take(limits::ARTEFACT.bytes as u64), &mut transit.file)?;
    Ok(call.shared.blobs.keep(&transit.path())?.hash)
}

pub(super) fn damaged(file: &Path, how: &dyn Display) -> Error {
    let cause = format!("The backup {} is damaged: {how}.", file.display());
    Error::new(Code::Tampered, cause, "Nothing was changed. Use another copy.")
}

pub(super) fn admit(call: &Call, entries: Vec<Entry>) -> Result<()> {
    intake::in_batches(call, entries, |tx, turn| {
        for entry in turn {
            erasure::admit(tx, entry)?;
        }
        Ok(())
    })?;
    Ok(())
}

pub(super) fn not_a_backup(file: &Path) -> Error {
    let next_step = "Give a file that `baton backup` wrote, or a store's database file. `baton import` takes an export.";
    Error::invalid(format!("{} is not a backup.", file.display()), next_step)
}
