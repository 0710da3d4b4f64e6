//! Which projects cover a folder, from the file system alone.
//!
//! A project's rules hold in all that lies inside it: submodules, nested repositories, plain sub-folders, and
//! worktrees of any of these. A project's landmarks are its folders and remotes. It covers a folder if that folder, or
//! anything that encloses it, has one of those landmarks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use crate::git::remote_urls;
use crate::{Checkout, remote};

/// What a project can be recognised by without running git.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Landmarks {
    /// The project's folders, with symbolic links resolved.
    pub folders: BTreeSet<PathBuf>,
    /// The file-system ids of the project's folders, as [`folder_id`] gives them.
    pub folder_ids: BTreeSet<String>,
    /// The project's git remotes, each as `host/path`.
    pub remotes: BTreeSet<String>,
}

impl Landmarks {
    /// The paths, file-system ids and git remotes of `folder` and of all that encloses it. Starts no process, and the
    /// folder need not exist.
    pub fn around(folder: &Path, home: &Path) -> Self {
        let Surroundings { folders, repositories } = Surroundings::of(folder, home);
        let mut landmarks = Self { folders, ..Self::default() };
        for checkout in &repositories {
            landmarks.add_remotes(checkout, home);
        }
        landmarks.folder_ids = landmarks.folders.iter().filter_map(|it| folder_id(it)).collect();
        landmarks
    }

    /// The paths, file-system ids and git remotes of one checkout, without those of what encloses it. Starts no
    /// process.
    pub fn of(checkout: &Checkout, home: &Path) -> Self {
        let folders = BTreeSet::from([checkout.root.clone(), checkout.main_root.clone()]);
        let mut landmarks = Self { folders, ..Self::default() };
        landmarks.add_remotes(checkout, home);
        landmarks
    }

    /// Whether a folder lies inside the project that has these paths and remotes, given [`Self::around`] of that
    /// folder.
    pub fn cover(&self, around: &Self) -> bool {
        !self.folders.is_disjoint(&around.folders)
            || !self.folder_ids.is_disjoint(&around.folder_ids)
            || self.remotes.iter().any(|ours| {
                around.remotes.iter().any(|theirs| remote::key(ours) == remote::key(theirs))
            })
    }

    /// A remote that is a local path adds that repository's folder, and that repository's remotes in turn.
    fn add_remotes(&mut self, checkout: &Checkout, home: &Path) {
        for url in checkout.repository.iter().flat_map(|repository| remote_urls(repository, home)) {
            let forms = remote::stored_forms(&url, home);
            if !forms.is_empty() {
                self.remotes.extend(forms);
            } else if let Some(source) = local_source(&checkout.main_root, &url)
                && self.folders.insert(source.main_root.clone())
            {
                self.add_remotes(&source, home);
            }
        }
    }
}

/// An id that a folder keeps when it is renamed, or moved within its disk: its inode number and, since those are
/// reused, the time of its creation.
pub fn folder_id(folder: &Path) -> Option<String> {
    let about = folder.metadata().ok()?;
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&about);
    #[cfg(windows)]
    let number = {
        let handle = winapi_util::Handle::from_path_any(folder).ok()?;
        winapi_util::file::information(&handle).ok()?.file_index()
    };
    let created = about.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    (!created.is_zero()).then(|| format!("{number}@{}", created.as_nanos()))
}

/// The repository that a remote's URL names, if that is a path.
fn local_source(from: &Path, url: &str) -> Option<Checkout> {
    let path = dunce::canonicalize(from.join(url.trim_start_matches("file://"))).ok()?;
    Checkout::at(path.parent().filter(|_| path.ends_with(".git")).unwrap_or(&path))
}

/// The folders and repositories that enclose a folder. For a linked worktree, those around the main worktree count too.
#[derive(Debug, Default)]
pub struct Surroundings {
    /// The folder and those above it, short of the home folder and the root.
    pub folders: BTreeSet<PathBuf>,
    /// The enclosing folders that are repositories.
    pub repositories: Vec<Checkout>,
}

impl Surroundings {
    /// Finds what encloses `folder`, without running git. A folder that is gone has the surroundings of the nearest one
    /// above it.
    pub fn of(folder: &Path, home: &Path) -> Self {
        let home = dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned());
        let may_be_project = |path: &&Path| *path != home && path.parent().is_some();
        let mut found = Self::default();
        let mut starts =
            Vec::from_iter(folder.ancestors().find_map(|path| dunce::canonicalize(path).ok()));
        while let Some(start) = starts.pop() {
            for path in start.ancestors().take_while(may_be_project) {
                if found.folders.insert(path.to_owned())
                    && let Some(checkout) = Checkout::at(path)
                {
                    starts.push(checkout.main_root.clone());
                    found.repositories.push(checkout);
                }
            }
        }
        found
    }
}
