//! Replacing several files of a worktree so that all change or none does.
//!
//! The new files are written in a folder inside the worktree first, where a full disk harms nothing. Each then takes
//! its place by a rename, and the old one is moved to that folder, from where a failure brings it back.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use tempfile::TempDir;

use super::{Refusal, Result, Version, about, survey};
use crate::snapshot::RepoPath;
use crate::snapshot::path::{Found, look};
use crate::snapshot::stamp::Stamp;

pub(super) struct Replacement<'a> {
    pub path: &'a RepoPath,
    /// The file to write. `None` removes the file.
    pub version: Option<&'a Version>,
    /// The file that is to be replaced, or the absence of one, if that is known. Anything else is someone's new work.
    pub expected: Option<Option<Stamp>>,
}

pub(super) struct Staging<'a> {
    root: &'a Path,
    folder: TempDir,
    replacements: Vec<Replacement<'a>>,
    done: Vec<Done>,
}

/// A change to the worktree that may have to be reversed.
enum Done {
    Moved { from: PathBuf, to: PathBuf },
    MadeFolder(PathBuf),
}

impl<'a> Staging<'a> {
    pub fn prepare(root: &'a Path, replacements: Vec<Replacement<'a>>) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix(".baton-restore-").tempdir_in(root);
        // Have git ignore the temporary folder, in case this process is killed and leaves it behind.
        let folder =
            folder.and_then(|it| fs::write(it.path().join(".gitignore"), "*").map(|()| it));
        let folder = folder.map_err(about(&root.display()))?;
        for (number, Replacement { path, version, .. }) in replacements.iter().enumerate() {
            if let Some(version) = version {
                create(&folder.path().join(format!("new-{number}")), version)
                    .map_err(about(path))?;
            }
        }
        Ok(Self { root, folder, replacements, done: Vec::new() })
    }

    /// Puts the new files in place and runs `finish`. If either fails, the old files are put back.
    pub fn swap_then(mut self, finish: impl FnOnce() -> Result<()>) -> Result<()> {
        let Err(cause) = self.swap().and_then(|()| finish()) else {
            self.remove_emptied_folders();
            return Ok(());
        };
        let reversals = self.done.iter().rev().map(|done| match done {
            // Git removes a folder that it has emptied.
            Done::Moved { from, to } => {
                from.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::rename(to, from))
            }
            Done::MadeFolder(folder) => fs::remove_dir(folder),
        });
        match reversals.filter(io::Result::is_err).count() {
            0 => Err(cause),
            _ => Err(Refusal::NotReversed { cause: cause.into(), set_aside: self.folder.keep() }),
        }
    }

    fn swap(&mut self) -> Result<()> {
        // The old files go first, since a new one may need a folder in the place of one of them.
        for number in 0..self.replacements.len() {
            let Replacement { path, expected, .. } = self.replacements[number];
            if let Found::Item(native, metadata) = path.find_in(self.root).map_err(about(path))?
                && !metadata.is_dir()
            {
                if expected.is_some_and(|expected| expected != Some(Stamp::of(&metadata))) {
                    return Err(Refusal::OtherChanges(vec![path.clone()]));
                }
                let aside = self.folder.path().join(format!("old-{number}"));
                self.rename(native, aside).map_err(about(path))?;
            }
        }
        for number in 0..self.replacements.len() {
            let Replacement { path, version, .. } = self.replacements[number];
            if version.is_some() {
                self.place(number, path).map_err(about(path))?;
            }
        }
        Ok(())
    }

    fn place(&mut self, number: usize, path: &RepoPath) -> io::Result<()> {
        let made = make_folders(self.root, path, |it| self.done.push(Done::MadeFolder(it)));
        let native = made?;
        if let Some(metadata) = look(&native)? {
            if !metadata.is_dir() || survey::first_file(&native, path, &|_| true)?.is_some() {
                return Err(ErrorKind::AlreadyExists.into());
            }
            self.rename(native.clone(), self.folder.path().join(format!("emptied-{number}")))?;
        }
        self.rename(self.folder.path().join(format!("new-{number}")), native)
    }

    fn rename(&mut self, from: PathBuf, to: PathBuf) -> io::Result<()> {
        fs::rename(&from, &to)?;
        self.done.push(Done::Moved { from, to });
        Ok(())
    }

    /// Removes the folders that have become empty, as git does when it deletes a folder's last file.
    fn remove_emptied_folders(&self) {
        let working_folder = env::current_dir().and_then(dunce::canonicalize).ok();
        for removed in self.replacements.iter().filter(|it| it.version.is_none()) {
            for folder in removed.path.folders().rev() {
                if let Ok(Found::Item(native, metadata)) = folder.find_in(self.root)
                    && metadata.is_dir()
                    && Some(&native) != working_folder.as_ref()
                {
                    let _ = fs::remove_dir(native);
                }
            }
        }
    }
}

/// Makes the folders that lead to `path`, never through a link, and gives the whole path.
pub(super) fn make_folders(
    root: &Path,
    path: &RepoPath,
    mut on_made: impl FnMut(PathBuf),
) -> io::Result<PathBuf> {
    for folder in path.folders() {
        let native = root.join(folder.native()?);
        match look(&native)? {
            Some(metadata) if metadata.is_dir() => {}
            Some(_) => return Err(ErrorKind::NotADirectory.into()),
            None => {
                fs::create_dir(&native)?;
                on_made(native);
            }
        }
    }
    Ok(root.join(path.native()?))
}

/// Makes a new file or link. Windows gets a link as a file that holds its target, as git gives it by default.
pub(super) fn create(path: &Path, version: &Version) -> io::Result<()> {
    let mut options = fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;
        use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};

        use crate::snapshot::Mode;

        if version.mode == Mode::Link && version.permissions.is_none() {
            return symlink(std::ffi::OsStr::from_bytes(&version.bytes), path);
        }
        let usual = if version.mode == Mode::Executable { 0o777 } else { 0o666 };
        let exact = version.permissions.map(|bits| bits & 0o777);
        let mut file = options.mode(exact.unwrap_or(usual)).open(path)?;
        if let Some(bits) = exact {
            // A file system without permissions, such as FAT, refuses this and loses nothing.
            let _ = file.set_permissions(fs::Permissions::from_mode(bits));
        }
        file.write_all(&version.bytes)
    }
    #[cfg(not(unix))]
    options.open(path)?.write_all(&version.bytes)
}
