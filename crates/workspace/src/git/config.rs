//! The filter drivers that git would run, so that each can be switched off by name.
//!
//! Only git can say for sure what its configuration means. Its answer is kept for as long as every
//! file that could alter it is unchanged, so that the usual call starts no process for this.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Failure, Git};
use crate::files::{file_stamp, read_small, short_hash};

const MAX_REMEMBERED: usize = 256;

#[derive(Clone)]
struct Answer {
    filter_keys: Vec<String>,
    sources: BTreeSet<PathBuf>,
    /// A fingerprint of git's configuration files. It is taken before git is asked, so an edit made meanwhile shows as
    /// a change.
    fingerprint: String,
}

fn answers() -> MutexGuard<'static, BTreeMap<PathBuf, Answer>> {
    static BY_ROOT: Mutex<BTreeMap<PathBuf, Answer>> = Mutex::new(BTreeMap::new());
    BY_ROOT.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Git<'_> {
    /// Every `filter.*` key. The person's own count too: the repository chooses where they apply, and drivers such as
    /// Git LFS take further commands from its configuration.
    pub(super) fn filter_keys(&self) -> Result<Vec<String>, Failure> {
        let known = answers().get(self.root).cloned();
        let sources = known.as_ref().map_or_else(|| self.usual_sources(), |k| k.sources.clone());
        let fingerprint = self.fingerprint(&sources);
        if let Some(known) = known.filter(|known| known.fingerprint == fingerprint) {
            return Ok(known.filter_keys);
        }

        let listing = self.run(["config", "--list", "--show-origin", "-z"])?;
        let mut answer = Answer { filter_keys: vec![], sources: self.usual_sources(), fingerprint };
        let mut can_remember = true;
        let mut fields = listing.split('\0');
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
            if key.starts_with("filter.") {
                // A name that was not UTF-8 cannot be given back to git.
                if key.contains(char::REPLACEMENT_CHARACTER) {
                    return Err(Failure::Refused);
                }
                answer.filter_keys.push(key.to_owned());
            }
            let Some(file) = origin.strip_prefix("file:") else { continue };
            let file = self.root.join(file);
            if key.starts_with("include") && key.ends_with(".path") {
                let included = included_file(&file, value);
                can_remember &= included.is_some();
                answer.sources.extend(included);
            }
            answer.sources.insert(file);
        }

        let filter_keys = answer.filter_keys.clone();
        let mut answers = answers();
        if answers.len() >= MAX_REMEMBERED {
            answers.clear();
        }
        if can_remember {
            answers.insert(self.root.to_owned(), answer);
        }
        Ok(filter_keys)
    }

    /// The configuration files that git always reads. Its listing leaves them out while they are empty or absent.
    fn usual_sources(&self) -> BTreeSet<PathBuf> {
        let home = env::home_dir().unwrap_or_default();
        let xdg = env::var_os("XDG_CONFIG_HOME").filter(|folder| !folder.is_empty());
        BTreeSet::from([
            self.repository.common.join("config"),
            self.repository.own.join("config.worktree"),
            xdg.map_or_else(|| home.join(".config"), PathBuf::from).join("git/config"),
            home.join(".gitconfig"),
            PathBuf::from("/etc/gitconfig"),
        ])
    }

    /// A fingerprint of git's configuration files. Their content counts as well as times, which are too coarse to tell
    /// quick edits apart. The branch and the repository's place decide conditional includes.
    fn fingerprint(&self, sources: &BTreeSet<PathBuf>) -> String {
        let files: Vec<_> = sources.iter().map(|f| (f, file_stamp(f), read_small(f))).collect();
        let head = read_small(&self.repository.own.join("HEAD")).filter(|h| h.starts_with("ref:"));
        // A reftable repository changes branch without touching the file `HEAD`.
        let branch = self.repository.branch();
        short_hash(format!("{:?}", (files, head, branch, self.repository)).as_bytes())
    }
}

/// The file that an `include.path` value names. `None` for the forms that only git can expand, such as `~user/` and
/// `%(prefix)/`.
fn included_file(from: &Path, value: &str) -> Option<PathBuf> {
    match value.strip_prefix("~/") {
        _ if value.contains(char::REPLACEMENT_CHARACTER) => None,
        Some(rest) => Some(env::home_dir()?.join(rest.trim_start_matches('/'))),
        None if value.starts_with(['~', '%', ':']) => None,
        None => Some(from.parent()?.join(value)),
    }
}
