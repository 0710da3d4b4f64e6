//! What a commit changes, in a form that can be recognised again on top of other commits.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Failure, Git};
use crate::commits::is_commit_id;

/// The options for git's diffs. They leave out lines of context, which other people's commits change.
const DIFF: [&str; 8] = [
    "diff-tree",
    "-r",
    "-p",
    "-U0",
    "--full-index",
    "--no-renames",
    "--no-textconv",
    "--no-ext-diff",
];

#[derive(Debug, Default)]
pub(crate) struct Patch {
    /// The edit to each file, keyed by its `diff --git` line, which is the same in every patch that changes that file.
    pub files: HashMap<String, Edit>,
}

#[derive(Debug, Default)]
pub(crate) struct Edit {
    /// The id of the blob that results, all zeros for a deletion. `None` if only the mode changes.
    blob: Option<String>,
    new_mode: Option<String>,
    /// How often each line is added or removed, by a hash of the line and its sign. Blank lines do not count.
    lines: HashMap<u64, usize>,
}

impl Edit {
    /// Whether `other` does all that this edit does, and perhaps more.
    pub fn is_part_of(&self, other: &Self) -> bool {
        let has_lines = !self.lines.is_empty()
            && self.lines.iter().all(|(line, count)| other.lines.get(line) >= Some(count));
        let is_deletion =
            self.blob.as_ref().is_some_and(|id| id.bytes().all(|digit| digit == b'0'));
        (self.blob.is_none() || self.blob == other.blob || has_lines && !is_deletion)
            && (self.new_mode.is_none() || self.new_mode == other.new_mode)
    }
}

impl Git<'_> {
    /// The patch of each of these commits, none of which may be a merge, limited to `paths` unless there are none.
    pub fn patches(&self, commits: &[String], paths: &[&str]) -> Result<Vec<Patch>, Failure> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let args = [&DIFF[..], &["--stdin", "--root", "--always", "--"], paths].concat();
        let output = self.run_with_input(args, commits.join("\n") + "\n")?;
        Ok(parse(&String::from_utf8_lossy(&output)).split_off(1))
    }

    /// The patch that turns one commit or tree into another, limited to `paths` unless there are none.
    pub fn patch_between(&self, from: &str, to: &str, paths: &[&str]) -> Result<Patch, Failure> {
        Ok(parse(&self.run([&DIFF[..], &[from, to, "--"], paths].concat())?).swap_remove(0))
    }
}

/// The patch before the first line that holds a commit's id, then one for each such line.
fn parse(output: &str) -> Vec<Patch> {
    let (mut patches, mut patch) = (Vec::new(), Patch::default());
    let (mut file, mut is_in_hunk) = ("", false);
    for line in output.split('\n') {
        if is_commit_id(line) {
            patches.push(std::mem::take(&mut patch));
        } else if line.starts_with("diff --git ") {
            (file, is_in_hunk) = (line, false);
            patch.files.entry(file.to_owned()).or_default();
        } else if let Some(edit) = patch.files.get_mut(file) {
            is_in_hunk |= line.starts_with("@@");
            if is_in_hunk && line.starts_with(['+', '-']) && !line[1..].trim().is_empty() {
                let mut hasher = DefaultHasher::new();
                line.hash(&mut hasher);
                *edit.lines.entry(hasher.finish()).or_default() += 1;
            } else if let Some((_, id)) =
                line.strip_prefix("index ").and_then(|it| it.split_once(".."))
            {
                edit.blob = id.split(' ').next().map(str::to_owned);
            } else if let Some(mode) =
                line.strip_prefix("new mode ").or(line.strip_prefix("new file mode "))
            {
                edit.new_mode = Some(mode.to_owned());
            }
        }
    }
    patches.push(patch);
    patches
}
