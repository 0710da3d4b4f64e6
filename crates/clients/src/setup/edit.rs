//! A planned change to one configuration file, which can be shown as a diff or applied.

use std::path::PathBuf;

use baton_api::clients::ConfigChange;
use baton_api::{Code, Error, Result};
use similar::TextDiff;

use super::disk;
use super::receipt::{Receipt, Receipts};
use crate::commands::Commands;
use crate::format::{ConfigFile, History};

/// A file's text before and after a change. `None` means that the file does not exist.
pub struct Edit {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    /// The record needed to undo this edit later. `None` when the edit is itself disconnecting the client.
    receipt: Option<Receipt>,
}

impl Edit {
    pub fn connecting(file: &ConfigFile, commands: &Commands, receipts: &Receipts) -> Result<Self> {
        let before = disk::read(&file.path)?;
        let written = file.add(before.as_deref().unwrap_or_default(), commands)?;
        let original = match receipts.find(&file.path) {
            Some(earlier) => undone(file, before.as_deref(), Some(earlier), commands)?,
            None => before.clone(),
        };
        let after = Some(written.clone());
        Self {
            path: file.path.clone(),
            before,
            after,
            receipt: Some(Receipt { original, written }),
        }
        .checked()
    }

    pub fn disconnecting(
        file: &ConfigFile,
        commands: &Commands,
        receipts: &Receipts,
    ) -> Result<Self> {
        let before = disk::read(&file.path)?;
        let after = undone(file, before.as_deref(), receipts.find(&file.path), commands)?;
        Self { path: file.path.clone(), before, after, receipt: None }.checked()
    }

    fn checked(self) -> Result<Self> {
        if self.before != self.after {
            disk::require_writable(&self.path)?;
        }
        Ok(self)
    }

    pub fn preview(&self) -> Option<ConfigChange> {
        (self.before != self.after).then(|| ConfigChange {
            path: self.path.clone(),
            diff: self.diff(),
            backup: None,
        })
    }

    pub fn apply(self, receipts: &Receipts) -> Result<Option<ConfigChange>> {
        let mut change = self.preview();
        if let Some(change) = &mut change {
            change.backup =
                self.before.as_ref().map(|text| receipts.back_up(&self.path, text)).transpose()?;
            self.receipt.iter().try_for_each(|receipt| receipts.keep(&self.path, receipt))?;
            self.write()?;
        }
        if self.receipt.is_none() {
            receipts.discard(&self.path)?;
        }
        Ok(change)
    }

    fn write(&self) -> Result<()> {
        // Check that the file is unchanged since the edit was planned, because a running client may have saved it.
        if disk::read(&self.path)? != self.before {
            let cause = format!("Another program has just changed {}.", self.path.display());
            return Err(Error::new(Code::Conflict, cause, "Try again."));
        }
        match &self.after {
            Some(text) => disk::write(&self.path, text),
            None => disk::remove(&self.path),
        }
    }

    /// The edit as a unified diff. Secrets are masked, since the lines around a change often hold other servers' API
    /// keys.
    fn diff(&self) -> String {
        let path = self.path.to_string_lossy();
        let name = |side: &Option<String>| if side.is_some() { &*path } else { "/dev/null" };
        let [before, after] =
            [&self.before, &self.after].map(|side| side.as_deref().unwrap_or_default());
        let diff = TextDiff::from_lines(before, after)
            .unified_diff()
            .context_radius(2)
            .header(name(&self.before), name(&self.after))
            .to_string();
        baton_guard::secrets::mask(&diff).text.into_owned()
    }
}

/// The file's text with Baton removed: its exact original text if it is unchanged since set-up, and otherwise its
/// current text without Baton's entries.
fn undone(
    file: &ConfigFile,
    saved: Option<&str>,
    receipt: Option<Receipt>,
    commands: &Commands,
) -> Result<Option<String>> {
    let Some(saved) = saved else { return Ok(None) };
    let receipt = match receipt {
        Some(receipt) if receipt.written == saved => return Ok(receipt.original),
        receipt => receipt,
    };
    let history = receipt.as_ref().map(|receipt| History {
        original: receipt.original.as_deref().unwrap_or_default(),
        written: &receipt.written,
    });
    let rest = file.remove(saved, history, commands)?;
    let was_there = receipt.is_some_and(|receipt| receipt.original.is_some());
    Ok((was_there || !rest.is_empty() || saved.is_empty()).then_some(rest))
}
