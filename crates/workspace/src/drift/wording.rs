//! Puts into words how the repository has changed since a checkpoint. File names and commit subjects come from the
//! repository, so each is masked, clipped and quoted.

use baton_guard::secrets::mask;

use super::{Drift, FileChange, Gap, History, MadeIn};
use crate::landing::Rewrites;

/// How many files or commit subjects one sentence names.
pub(super) const MAX_NAMED: usize = 3;
const MAX_QUOTED_CHARS: usize = 60;
/// The most characters shown of a folder's path. It is generous, since the reader may have to go to that folder.
const MAX_FOLDER_CHARS: usize = 200;
const SHORT_ID_DIGITS: usize = 8;

impl Drift {
    /// The differences that were found, a sentence each, most important first.
    pub fn checked(&self) -> Vec<String> {
        let files = self.files.iter().filter_map(|(change, paths)| {
            Some((change, format!("{}: {}.", self.label(change)?, files(paths))))
        });
        let (misplaced, differing): (Vec<_>, Vec<_>) =
            files.partition(|(change, _)| **change < FileChange::Gone);
        let names_place = misplaced.iter().any(|(change, _)| **change <= FileChange::LeftThere);
        let switched = self.switched.as_ref().map(|(then, now)| {
            format!("Now on {}; the checkpoint was on {}.", branch(now), branch(then))
        });
        let omitted = "The list of uncommitted files, too long to record, has changed.";
        (self.unfinished.map(|operation| format!("A {operation} is in progress.")).into_iter())
            .chain(
                self.place()
                    .filter(|_| !names_place)
                    .map(|place| format!("The checkpoint was made {place}.")),
            )
            .chain(misplaced.into_iter().map(|(_, sentence)| sentence))
            .chain(switched)
            .chain(self.history())
            .chain(differing.into_iter().map(|(_, sentence)| sentence))
            .chain(self.omitted_differ.then(|| omitted.to_owned()))
            .collect()
    }

    /// What could not be compared, and why. Each is worded to follow "Not checked:".
    pub fn not_checked(&self) -> Vec<String> {
        let gaps = self.gaps.iter().map(|gap| match gap {
            Gap::Status(cause) => format!("commits and other files, because {cause}."),
            Gap::Commits(cause) => format!("commits, because {cause}."),
            Gap::Unrecorded => {
                "commits and other files, because git gave no answer for the checkpoint.".to_owned()
            }
            Gap::Omitted(count) => format!("{count} file(s) were not compared."),
            Gap::Details => {
                "staging, permissions and submodules, which this older checkpoint did not record."
                    .to_owned()
            }
            Gap::Unwatched => {
                "files that git is set not to look at, which may have changed.".to_owned()
            }
        });
        let shallow = (self.history == History::CutOff)
            .then(|| "commits, because this clone is shallow.".to_owned());
        let unread = self.files.get(&FileChange::NotCompared);
        let unread = unread.map(|paths| format!("the contents of {}.", files(paths)));
        gaps.chain(shallow).chain(unread).collect()
    }

    /// The differences that were found and what could not be compared, as one list.
    pub fn sentences(&self) -> Vec<String> {
        let gaps = self.not_checked().into_iter().map(|gap| format!("Not checked: {gap}"));
        self.checked().into_iter().chain(gaps).collect()
    }

    /// Where the checkpoint was made, unless that was here.
    fn place(&self) -> Option<String> {
        Some(match &self.made_in {
            MadeIn::ThisCheckout => return None,
            MadeIn::OtherCheckout(other) => {
                format!(
                    "in another checkout, {}",
                    quote_end(&other.root.to_string_lossy(), MAX_FOLDER_CHARS)
                )
            }
            MadeIn::OtherDevice(Some(name)) => format!("on another device, {}", quote(name)),
            MadeIn::OtherDevice(None) => "on another device".to_owned(),
            MadeIn::Unknown => "in a checkout that Baton cannot find on this device".to_owned(),
        })
    }

    fn label(&self, change: &FileChange) -> Option<String> {
        let label = match (change, self.place()) {
            (FileChange::NotCompared, _) => return None,
            (FileChange::Lost, None) => "Uncommitted work is no longer there",
            (FileChange::Lost, Some(place)) => {
                return Some(format!("Uncommitted work was left {place}, and is not here"));
            }
            (FileChange::LeftThere, place) => {
                return Some(format!("Uncommitted work is still {}, and not here", place?));
            }
            (FileChange::OnBranch(name), _) => {
                return Some(format!(
                    "Uncommitted work has been committed to branch {}",
                    quote(name)
                ));
            }
            (FileChange::Stashed, _) => "Uncommitted work is in a stash",
            (FileChange::Gone, None) => "Gone since",
            (FileChange::Gone, Some(_)) => "Not in this checkout",
            (FileChange::Changed, None) => "Changed since",
            (FileChange::Changed, Some(_)) => "Different in this checkout",
            (FileChange::Unstaged, _) => "No longer staged",
            (FileChange::Staged, _) => "Now staged",
            (FileChange::NewlyChanged, None) => "New uncommitted changes",
            (FileChange::NewlyChanged, Some(_)) => "Uncommitted here",
        };
        Some(label.to_owned())
    }

    fn history(&self) -> Option<String> {
        let (commit, lacking, added, Rewrites { is_complete, copied, absent }) = match &self.history
        {
            History::Same | History::CutOff => return None,
            History::Advanced { count, subjects } => {
                let named = subjects.iter().map(|subject| quote(subject));
                return Some(format!(
                    "{}: {}.",
                    counted(*count, "later commit"),
                    list(named, *count)
                ));
            }
            History::Missing { commit } => {
                return Some(format!(
                    "The checkpoint's commit {} is not in this clone.",
                    short(commit)
                ));
            }
            History::Diverged { commit, lacking, added, rewrites } => {
                (short(commit), *lacking, *added, *rewrites)
            }
        };
        if is_complete {
            return Some(format!(
                "The changes up to the checkpoint's commit {commit} have landed in this history under other ids \
                 (squash, rebase or cherry-pick)."
            ));
        }
        // On another branch or in another checkout, the commits were never here to be dropped.
        let gone = if self.is_here() && self.switched.is_none() { "dropped" } else { "missing" };
        let verb = if self.is_here() { "is no longer in" } else { "is not in" };
        let unclear = lacking.saturating_sub(copied + absent);
        let parts = [
            (absent, gone.to_owned()),
            (unclear, format!("rewritten or {gone}")),
            (copied, "landed under another id".to_owned()),
        ];
        let parts = parts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, fate)| format!("{} {fate}", counted(*count, "commit")));
        Some(format!(
            "The checkpoint's commit {commit} {verb} this history ({}, {added} added).",
            Vec::from_iter(parts).join(", ")
        ))
    }
}

fn branch(name: &Option<String>) -> String {
    name.as_ref().map_or("a detached head".to_owned(), |name| format!("branch {}", quote(name)))
}

fn short(commit: &str) -> String {
    commit.chars().take_while(char::is_ascii_hexdigit).take(SHORT_ID_DIGITS).collect()
}

fn files(paths: &[String]) -> String {
    list(paths.iter().map(|path| quote_path(path)), paths.len())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn list(items: impl Iterator<Item = String>, total: usize) -> String {
    let named: Vec<_> = items.take(MAX_NAMED).collect();
    match total.saturating_sub(named.len()) {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}

/// A name or a commit subject in quotation marks, clipped.
pub fn quote(text: &str) -> String {
    let text = mask(text).text;
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{:?}", format!("{}…", &text[..end])),
        None => format!("{text:?}"),
    }
}

/// A path in quotation marks. A long one keeps its end, which says the most.
pub fn quote_path(path: &str) -> String {
    quote_end(path, MAX_QUOTED_CHARS)
}

fn quote_end(path: &str, max_chars: usize) -> String {
    let path = mask(path).text;
    match path.char_indices().nth_back(max_chars - 1) {
        Some((start, _)) if start > 0 => format!("{:?}", format!("…{}", &path[start..])),
        _ => format!("{path:?}"),
    }
}
