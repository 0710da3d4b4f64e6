//! Which changed paths a snapshot leaves out, before any of them is read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use baton_guard::secrets::is_credential_file;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use itertools::Itertools;

use super::changes::Listed;
use super::{LeftOut, Omission, RepoPath, Setting};
use crate::Checkout;

/// With more untracked files than this, the fullest folders are taken for dependencies or build output.
const MAX_UNTRACKED: usize = 1000;
const MAX_CROWDED_FOLDERS: usize = 20;
/// A folder with fewer untracked files is never left out as a whole.
const SMALLEST_CROWD: usize = 100;

/// Removes from `listed` the paths that must not be kept, and names them.
pub(super) fn leave_out(
    checkout: &Checkout,
    listed: &mut BTreeMap<RepoPath, Listed>,
    setting: &Setting<'_>,
) -> Vec<LeftOut> {
    let (mut left_out, former_rules) =
        (BTreeSet::new(), FormerRules::of(&checkout.root, setting, listed));
    let data_folder = setting.data_folder.and_then(|it| it.strip_prefix(&checkout.root).ok());
    let data_folder = data_folder.map(slashed);
    listed.retain(|path, item| {
        let omission = match &data_folder {
            Some(folder) if path.is_within(folder) => Some((Omission::BatonsOwn, folder.clone())),
            _ if item.is_untracked => {
                former_rules.ignored(path).map(|top| (Omission::FormerlyIgnored, top))
            }
            _ => None,
        };
        left_out.extend(omission.clone());
        omission.is_none()
    });
    for _ in 0..MAX_CROWDED_FOLDERS {
        let Some(folder) = most_crowded(listed) else { break };
        listed.retain(|path, item| !(item.is_new() && path.is_within(&folder)));
        left_out.retain(|(_, path)| !path.is_within(&folder));
        left_out.insert((Omission::CrowdedFolder, folder));
    }
    listed.retain(|path, item| {
        let name = path.to_string();
        let reason = if item.is_submodule() {
            Omission::Repository
        } else if (item.is_untracked || item.is_intent) && is_credential_file(Path::new(&name)) {
            Omission::Credentials
        } else if checkout.is_init_record(&name) {
            Omission::BatonsOwn
        } else {
            return true;
        };
        left_out.insert((reason, path.clone()));
        false
    });
    left_out.into_iter().map(|(reason, path)| LeftOut { path, reason }).collect()
}

fn slashed(relative: &Path) -> RepoPath {
    let names = relative.iter().map(|name| name.as_encoded_bytes()).collect_vec();
    RepoPath::new(&names.join(&b'/'))
}

/// The folder to leave out next, if there are too many untracked files. It is the innermost one that holds most of its
/// parent's, so that `src/generated` goes and the rest of `src` stays.
fn most_crowded(listed: &BTreeMap<RepoPath, Listed>) -> Option<RepoPath> {
    let mut paths = listed.iter().filter(|(_, it)| it.is_new()).map(|(path, _)| path).collect_vec();
    let mut crowded = None;
    if paths.len() <= MAX_UNTRACKED {
        return None;
    }
    for depth in 0.. {
        let total = paths.len();
        let by_folder = paths.into_iter().filter_map(|it| Some((it.folders().nth(depth)?, it)));
        let fullest = (by_folder.into_group_map().into_iter())
            .max_by(|(a, in_a), (b, in_b)| (in_a.len(), a).cmp(&(in_b.len(), b)));
        let is_crowd = |count: usize| count >= SMALLEST_CROWD && (depth == 0 || count * 2 > total);
        let Some((folder, inside)) = fullest.filter(|(_, inside)| is_crowd(inside.len())) else {
            break;
        };
        (crowded, paths) = (Some(folder), inside);
    }
    crowded
}

/// The ignore rules that a worktree had only as uncommitted changes, and has lost with them. The files that these
/// rules protected now look untracked, but their owner never meant them to be copied.
#[derive(Default)]
struct FormerRules {
    ignore_files: Vec<(PathBuf, Gitignore)>,
    /// The paths that an earlier snapshot left out because of these ignore rules.
    paths: BTreeSet<RepoPath>,
}

impl FormerRules {
    fn of(root: &Path, setting: &Setting<'_>, listed: &BTreeMap<RepoPath, Listed>) -> Self {
        let mut rules = Self::default();
        for snapshot in setting.earlier {
            let left_out = snapshot.left_out.iter();
            let ignored = left_out.filter(|it| it.reason == Omission::FormerlyIgnored);
            rules.paths.extend(ignored.map(|it| it.path.clone()));
            for change in &snapshot.changes {
                if change.path.is_ignore_file()
                    && !listed.contains_key(&change.path)
                    && let Some(text) =
                        change.file.and_then(|it| setting.store.read(it.content).ok())
                    && change.path.read_in(root).as_ref() != Some(&text)
                {
                    rules.add(&change.path, &encoding_rs::UTF_8.decode(&text).0);
                }
            }
        }
        rules
    }

    fn add(&mut self, ignore_file: &RepoPath, text: &str) {
        let mut builder = GitignoreBuilder::new(".");
        for line in text.lines() {
            // Git skips a malformed pattern too.
            let _ = builder.add_line(None, line);
        }
        let folder = ignore_file.folders().next_back().map(|it| it.to_string()).unwrap_or_default();
        self.ignore_files.extend(builder.build().map(|matcher| (folder.into(), matcher)));
    }

    /// The outermost folder around `path`, or else `path` itself, that the rules ignored.
    fn ignored(&self, path: &RepoPath) -> Option<RepoPath> {
        if self.paths.is_empty() && self.ignore_files.is_empty() {
            return None;
        }
        path.folders().chain([path.clone()]).find(|candidate| {
            let (name, is_folder) = (PathBuf::from(candidate.to_string()), candidate != path);
            self.paths.contains(candidate)
                || self.ignore_files.iter().any(|(folder, matcher)| {
                    let inside = name.strip_prefix(folder).ok().filter(|_| name != *folder);
                    inside.is_some_and(|inside| matcher.matched(inside, is_folder).is_ignore())
                })
        })
    }
}
