//! Which folders to watch, and which changes in them matter.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::Gap;
use crate::UserHome;
use crate::{Checkout, init};

const INIT: &str = "INIT.md";
pub(crate) const INSTRUCTIONS: [&str; 3] = [INIT, "AGENTS.md", "CLAUDE.md"];
const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];
/// How many levels below a folder of projects to search for INIT.md files.
const SEARCH_DEPTH: usize = 3;
/// The most folders to watch for one root: half of the lowest default limit on inotify watches among Linux systems.
const MOST_FOLDERS: usize = 4096;

pub fn has_init(folder: &Path) -> bool {
    folder.join(INIT).is_file()
}

pub fn has_instructions(folder: &Path) -> bool {
    INSTRUCTIONS.iter().any(|name| folder.join(name).symlink_metadata().is_ok())
}

#[derive(Debug, Default)]
pub struct Interest {
    pub(super) folders: BTreeSet<PathBuf>,
    pub(super) gap: Option<Gap>,
    /// The files whose changes matter, including files that do not exist yet.
    files: BTreeSet<PathBuf>,
    /// If true, a change to any file that `baton init` could read also matters, not only a change to `files`.
    is_workspace: bool,
}

impl Interest {
    /// Watches for the folder `root` to be created, or for an instruction file to appear in it.
    pub fn in_arrival(root: &Path) -> Self {
        let nearest = root.ancestors().find(|folder| folder.is_dir());
        Self {
            folders: nearest.map(Path::to_owned).into_iter().collect(),
            files: INSTRUCTIONS.iter().map(|name| root.join(name)).collect(),
            ..Self::default()
        }
    }

    /// Watches the workspace at `root`: its direct sub-folders, the folders on the way to each of `files` (which may be
    /// above `root`), and git's record of the current branch.
    pub fn add_workspace(&mut self, root: &Path, files: &BTreeSet<String>, home: &UserHome) {
        self.is_workspace = true;
        for file in files {
            let below = file.trim_start_matches("../");
            let Some(folder) = root.ancestors().nth((file.len() - below.len()) / "../".len())
            else {
                continue;
            };
            self.files.insert(folder.join(below));
            self.folders.insert(folder.to_owned());
        }
        let leading: BTreeSet<_> =
            self.files.iter().flat_map(|file| file.ancestors()).map(Path::to_owned).collect();
        self.add_folders(folders(root, move |folder| {
            leading.contains(folder.path()) || (folder.depth() == 1 && !is_hidden(folder))
        }));
        if let Ok(Checkout { repository: Some(repository), .. }) = Checkout::find(root, home) {
            self.files.insert(repository.own.join("HEAD"));
            self.folders.insert(repository.own);
        }
    }

    /// Watches for a commit in the repository that holds `root`.
    pub fn add_commits(&mut self, root: &Path, home: &UserHome) {
        if let Ok(Checkout { repository: Some(repository), .. }) = Checkout::find(root, home) {
            let log = repository.head_log();
            self.folders.extend(log.parent().filter(|folder| folder.is_dir()).map(Path::to_owned));
            self.files.insert(log);
        }
    }

    /// Watches the folders below `root` in which an INIT.md may appear. Returns the folders that already have one.
    pub fn add_search(&mut self, root: &Path) -> Vec<PathBuf> {
        let searched = folders(root, |folder| {
            folder.depth() <= SEARCH_DEPTH
                && !is_hidden(folder)
                && !folder.path().parent().is_some_and(has_init)
        });
        let found = searched.iter().filter(|one| *one != root && has_init(one)).cloned().collect();
        self.files.extend(searched.iter().take(MOST_FOLDERS).map(|folder| folder.join(INIT)));
        self.add_folders(searched);
        found
    }

    fn add_folders(&mut self, folders: Vec<PathBuf>) {
        if folders.len() > MOST_FOLDERS {
            self.gap = Some(Gap::TooManyFolders(MOST_FOLDERS));
        }
        self.folders.extend(folders.into_iter().take(MOST_FOLDERS));
    }

    pub(super) fn watches_within(&self, path: &Path) -> bool {
        any_within(&self.folders, path)
    }

    /// Whether a change at `path` calls for checking `root` again.
    pub(super) fn covers(&self, root: &Path, path: &Path, comes_or_goes: bool) -> bool {
        if !path.parent().is_some_and(|folder| self.folders.contains(folder)) {
            return false;
        }
        let Ok(relative) = path.strip_prefix(root) else { return any_within(&self.files, path) };
        any_within(&self.files, path)
            || IGNORE_FILES.iter().any(|name| path.ends_with(name))
            || (self.is_workspace && init::is_relevant(relative))
            || (comes_or_goes && path.is_dir())
    }
}

/// Whether any of `paths` is inside `folder`. Paths sort by component, so only the first path from `folder` on needs
/// checking.
fn any_within(paths: &BTreeSet<PathBuf>, folder: &Path) -> bool {
    let mut from_there = paths.range::<Path, _>((Bound::Included(folder), Bound::Unbounded));
    from_there.next().is_some_and(|path| path.starts_with(folder))
}

/// `root` and the folders below it that are wanted and not ignored, the shallowest first. Links are not followed.
fn folders(
    root: &Path,
    is_wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
) -> Vec<PathBuf> {
    let walk = WalkBuilder::new(root)
        .hidden(false)
        .require_git(false)
        .filter_entry(move |entry| {
            entry.file_type().is_some_and(|kind| kind.is_dir())
                && entry.file_name() != "node_modules"
                && is_wanted(entry)
        })
        .build();
    let mut found: Vec<_> = walk.flatten().collect();
    found.sort_by_key(DirEntry::depth);
    found.into_iter().map(DirEntry::into_path).collect()
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}
