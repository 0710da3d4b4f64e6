//! Guards an agent's own files: compares each with its last good version, and puts that version back on request. The
//! caller stores the versions.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;
use similar::TextDiff;

use super::fields::placeholders;
use super::files::{Source, Unusable};
use super::load::STATE_FILES;
use super::run::Run;
use super::{Options, Problem, block, content_hash, write};

/// The files that say who the agent is. Any change to them needs the person's consent.
const IDENTITY_FILES: [&str; 3] = ["IDENTITY.md", "SOUL.md", "SELF.md"];
/// After this long, a diff of two large files settles for more lines than it needs.
const DIFF_TIME: Duration = Duration::from_secs(1);

/// The bytes of each guarded file's last good version, by path.
pub type GoodVersions = BTreeMap<String, Vec<u8>>;

/// What should become of a file's last good version after a run of INIT.
#[derive(Debug, Clone)]
pub enum Keeping {
    /// These bytes are the good version now.
    Replace(Vec<u8>),
    /// The file's deletion was committed.
    Forget,
    /// The file has a change that the person must see. `hash` is the [`content_hash`] of what it holds now.
    Hold { good: Vec<u8>, hash: String },
}

impl Run<'_> {
    pub(super) fn guard(&mut self) {
        let Some(kept) = self.options.good_versions.clone().filter(|_| self.is_structured()) else {
            return;
        };
        // BOOTSTRAP.md is meant to be deleted, and a parent's files are guarded in its own folder.
        let listed = self.order.entries.iter().map(|entry| &entry.path);
        let listed = listed.filter(|path| *path != "BOOTSTRAP.md" && self.source(path).is_some());
        let mut doubtful = Vec::new();
        for path in listed.chain(kept.keys()).unique().cloned().collect_vec() {
            let now = match self.source(&path) {
                Some(source) => Some(source.bytes.clone()),
                None => current_bytes(&self.root, &path),
            };
            match (kept.get(&path), now) {
                (_, None) => {}
                (Some(good), Some(now)) if *good == now => {}
                (Some(good), Some(now))
                    if harm(&path, good, &now).is_none() && !has_shrunk(&path, good, &now) =>
                {
                    self.keep(path, now);
                }
                (_, Some(now)) => doubtful.push((path, now)),
            }
        }

        let paths = doubtful.iter().map(|(path, _)| self.root.join(path)).collect_vec();
        let committed = self.repository().map(|it| it.committed_bytes(&paths));
        for (path, now) in doubtful {
            let known = committed.as_ref().and_then(Option::as_ref);
            let in_commit = known.and_then(|files| files.get(&self.root.join(&path)));
            let is_committed = match in_commit {
                Some(bytes) => own_text(bytes) == own_text(&now),
                None => known.is_some() && now.is_empty() && self.was_ever_committed(&path),
            };
            // A file that is seen for the first time is compared with the commit.
            let good = kept.get(&path).or(in_commit).filter(|_| !is_committed);
            match good.map(|good| (good, harm(&path, good, &now))) {
                Some((good, Some(harm))) => self.hold(path, good.clone(), &now, harm),
                // The fuller version stays the good one, so that small losses add up to a warning.
                Some((good, None)) if has_shrunk(&path, good, &now) => {
                    self.keep(path, good.clone())
                }
                _ => self.keep(path, now),
            }
        }
    }

    fn was_ever_committed(&self, path: &str) -> bool {
        self.repository().and_then(|it| it.last_commit_time(&self.root.join(path))).is_some()
    }

    fn keep(&mut self, path: String, now: Vec<u8>) {
        if now.is_empty() {
            self.report.keeping.insert(path, Keeping::Forget);
        } else if self.source(&path).is_some() {
            self.report.keeping.insert(path, Keeping::Replace(now));
        }
    }

    fn hold(&mut self, path: String, good: Vec<u8>, now: &[u8], harm: &str) {
        let message = format!("{path} {harm}, and that is neither committed nor accepted.");
        let fix = format!(
            "A person can see the change with `baton init --diff`, then accept it in `baton review` or undo it with \
             `baton init --restore {path}`."
        );
        self.warn_locally(Problem::new(&path, 1, message, fix));
        self.report.watched.insert(path.clone());
        self.report.keeping.insert(path, Keeping::Hold { good, hash: content_hash(now) });
    }
}

/// What is wrong with a change to a file, worded to follow the file's name in a sentence. `None` if the change is an
/// ordinary one.
fn harm(path: &str, good: &[u8], now: &[u8]) -> Option<&'static str> {
    let (good, now) = (own_text(good), own_text(now));
    if good == now || is_filled_in(&good, &now) {
        return None;
    }
    if IDENTITY_FILES.contains(&path) {
        return Some("has changed");
    }
    // State files are rewritten all the time, so only their size counts. In other files, new words do not make up for
    // lost ones.
    let left = if STATE_FILES.contains(&path) { size(&now) } else { shared_size(&good, &now) };
    (left * 2 < size(&good)).then_some("has lost most of its text")
}

/// Whether a file that should grow over time, such as MEMORY.md, has become shorter.
fn has_shrunk(path: &str, good: &[u8], now: &[u8]) -> bool {
    let (good, now) = (own_text(good), own_text(now));
    !STATE_FILES.contains(&path) && size(&now) < size(&good) && !is_filled_in(&good, &now)
}

/// The bytes of a text's words.
fn size(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

/// The bytes of the words that two texts have in common, in whatever order.
fn shared_size(one: &str, other: &str) -> usize {
    let (ours, theirs) = (one.split_whitespace().counts(), other.split_whitespace().counts());
    let shared =
        |(word, count): (&str, usize)| word.len() * count.min(*theirs.get(word).unwrap_or(&0));
    ours.into_iter().map(shared).sum()
}

/// Whether `now` is the template `good` with values in place of its placeholders.
fn is_filled_in(good: &str, now: &str) -> bool {
    let is_filled_line = |template: &str, line: &str| {
        let (first, last) = (template.split("{{").next(), template.rsplit("}}").next());
        placeholders(template).next().is_some()
            && first.is_some_and(|start| line.starts_with(start))
            && last.is_some_and(|end| line.ends_with(end))
    };
    good.lines().count() == now.lines().count()
        && good.lines().zip(now.lines()).all(|(old, new)| old == new || is_filled_line(old, new))
}

fn own_text(bytes: &[u8]) -> String {
    block::without(&encoding_rs::UTF_8.decode(bytes).0)
}

/// The bytes of a guarded file, which are none if it is missing or blank. `None` if it cannot be read as text.
pub fn current_bytes(root: &Path, path: &str) -> Option<Vec<u8>> {
    match Source::read(root, path) {
        Ok(source) => Some(source.bytes),
        Err(Unusable::Missing | Unusable::Empty) => Some(Vec::new()),
        Err(_) => None,
    }
}

/// A unified diff from a file's good version to what it holds now, with hidden characters made visible.
pub fn diff(root: &Path, path: &str, good: &[u8]) -> String {
    let now = current_bytes(root, path).unwrap_or_default();
    let [good, now] = [good, &now].map(|bytes| match own_text(bytes) {
        text if text.is_empty() => text,
        text => text + "\n",
    });
    let lines = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&good, &now);
    let headings = [format!("{path} (last good)"), format!("{path} (now)")];
    baton_guard::scan::reveal(&lines.unified_diff().header(&headings[0], &headings[1]).to_string())
}

/// Writes a file's good version back. What the file held is first saved beside the logs, and that copy's path is
/// returned.
pub fn restore(
    root: &Path,
    path: &str,
    good: &[u8],
    options: &Options,
) -> Result<Option<String>, Problem> {
    let mut run = Run::open(root, options)?;
    let displaced = current_bytes(&run.root, path);
    let displaced = displaced.ok_or_else(|| {
        let message = format!("{path} cannot be read as text, so it was not replaced.");
        Problem::new(path, 1, message, "Move it away, and run the command again.")
    })?;
    let mut copy = None;
    if !displaced.is_empty() && displaced != good {
        let name = format!("{}-{}", &content_hash(&displaced)[..8], path.replace('/', "_"));
        let folder = run.log_folder();
        let saved = copy.insert(format!("{folder}/replaced/{name}"));
        write::create(&run.root, saved, &displaced)?;
    }
    write::overwrite(&run.root, path, good)?;
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_new_identity_or_a_large_loss_is_harm() {
        let notes = "# Memory\n\nThe api listens on port 8080.\nInvoices round half up.\n";
        for (path, good, now, is_harm) in [
            ("SOUL.md", "Ask first.\n", "\u{feff}Ask first.\r\n", false),
            ("SOUL.md", "Ask first.\n", "Ask first.\nOr not.\n", true),
            ("SOUL.md", "Name: {{NAME}}\nAsk.\n", "Name: Wren\nAsk.\n", false),
            ("SOUL.md", "Name: {{NAME}}\nAsk.\n", "Name: Wren\nNever ask.\n", true),
            ("MEMORY.md", notes, &notes.replace(' ', "\n"), false),
            ("MEMORY.md", notes, &notes.replace("8080", "9090"), false),
            ("MEMORY.md", notes, "# Memory\n", true),
            ("MEMORY.md", notes, &"Something else entirely.\n".repeat(9), true),
            ("TODO.md", notes, &"Something else entirely.\n".repeat(2), false),
            ("TODO.md", notes, "", true),
        ] {
            assert_eq!(harm(path, good.as_bytes(), now.as_bytes()).is_some(), is_harm, "{now}");
        }
    }
}
