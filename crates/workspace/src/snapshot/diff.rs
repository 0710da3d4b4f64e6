//! A snapshot's changes as text for the person to read.

use std::io;
use std::time::Duration;

use similar::TextDiff;

use super::{Change, ContentStore, Entry, Staged, changes};
use crate::Checkout;
use crate::git::DEADLINE;

/// The time allowed for the diff of one file. When it runs out, the diff is still right but may be longer than
/// necessary.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The hunks of a unified diff between two versions of a file. `None` if either is binary.
pub fn hunks(before: &[u8], after: &[u8]) -> Option<String> {
    let diff =
        TextDiff::configure().timeout(DIFF_TIME).diff_lines(as_text(before)?, as_text(after)?);
    Some(diff.unified_diff().to_string())
}

fn as_text(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))
}

/// The word for a change to a file, from whether the file existed before it and after it.
pub fn change_word(existed: bool, exists: bool) -> &'static str {
    match (existed, exists) {
        (_, false) => "deleted",
        (false, true) => "added",
        (true, true) => "modified",
    }
}

/// One change of a snapshot, compared with the snapshot's commit.
pub struct Comparison {
    pub hunks: String,
    /// Why the hunks are not simply the change to the file.
    pub remark: Option<&'static str>,
}

impl Change {
    /// Compares the file with its committed version, which is read from `checkout`. Line endings are ignored, since git
    /// may convert them between a commit and a worktree.
    pub fn compare(
        &self,
        checkout: Option<&Checkout>,
        store: &dyn ContentStore,
    ) -> io::Result<Comparison> {
        let committed = match &self.base {
            Some(entry) => checkout.and_then(|checkout| checkout.bytes_of(entry)),
            None => Some(Vec::new()),
        };
        let base = with_unix_endings(committed.as_deref().unwrap_or_default());
        let read = |content| store.read(content).map(|bytes| with_unix_endings(&bytes));
        let file = self.file.map_or(Ok(Vec::new()), |file| read(file.content))?;

        let (shown, remark) = match self.staged {
            _ if committed.is_none() => (
                file,
                Some("The committed version is not available here, so the whole file is shown."),
            ),
            Staged::Changed { content, .. } if file == base => {
                (read(content)?, Some("Only the staged version differs from the commit."))
            }
            _ => (file, None),
        };
        let (hunks, remark) = match hunks(&base, &shown) {
            None => (String::new(), Some("This is a binary file, or its text is not UTF-8.")),
            Some(hunks) if hunks.is_empty() => (hunks, Some("No line of text differs.")),
            Some(hunks) => (hunks, remark),
        };
        Ok(Comparison { hunks, remark })
    }
}

impl Checkout {
    fn bytes_of(&self, entry: &Entry) -> Option<Vec<u8>> {
        changes::read_objects(&self.git(DEADLINE).ok()?, [&entry.id]).ok()?.remove(&entry.id)
    }
}

fn with_unix_endings(bytes: &[u8]) -> Vec<u8> {
    as_text(bytes).map_or_else(|| bytes.to_owned(), |text| text.replace("\r\n", "\n").into_bytes())
}
