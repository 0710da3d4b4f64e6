//! A planned change to one configuration file, which can be shown as a diff or applied.

use std::path::PathBuf;

use baton_api::clients::ConfigChange;
use baton_api::{Code, Error, Result};
use similar::TextDiff;

use super::disk;
use super::receipt::{Receipt, Receipts};
use crate::commands::Commands;
use crate::format::{ConfigFile, History, is_bare};

/// A file's text before and after a change. `None` means that the file does not exist.
pub struct Edit {
    pub path: PathBuf,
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
        // A file that would hold nothing is not made, and goes if set-up made it.
        let after = Some(written.clone()).filter(|text| original.is_some() || !is_bare(text));
        Ok(Self {
            path: file.path.clone(),
            before,
            after,
            receipt: Some(Receipt { original, written }),
        })
    }

    pub fn disconnecting(
        file: &ConfigFile,
        commands: &Commands,
        receipts: &Receipts,
    ) -> Result<Self> {
        let before = disk::read(&file.path)?;
        let after = undone(file, before.as_deref(), receipts.find(&file.path), commands)?;
        Ok(Self { path: file.path.clone(), before, after, receipt: None })
    }

    pub fn before(&self) -> &str {
        self.before.as_deref().unwrap_or_default()
    }

    pub fn after(&self) -> &str {
        self.after.as_deref().unwrap_or_default()
    }

    /// Replaces the planned text. The receipt keeps the text from before, so an undo keeps the amendment as it would an
    /// edit of the person's.
    pub fn amend(&mut self, text: String) {
        if text != self.after() {
            self.after = Some(text);
        }
    }

    pub fn require_writable(&self) -> Result<()> {
        if self.before == self.after { Ok(()) } else { disk::require_writable(&self.path) }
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
        let diff = TextDiff::from_lines(self.before(), self.after())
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
        // The original may itself have had hooks of Baton's, from the person's hand or another machine.
        Some(receipt) if receipt.written == saved => {
            return receipt.original.map(|text| file.remove_hooks(&text, commands)).transpose();
        }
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
