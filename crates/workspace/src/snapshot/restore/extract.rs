//! Writing a snapshot's files into a new folder, which needs neither git nor the commit that they build on.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::{Refusal, Result, Source, Version, about, files};
use crate::snapshot::{Change, Mode, RepoPath, Staged};

/// The sub-folder that receives the staged versions that differ from their files.
pub const STAGED_FOLDER: &str = ".baton-staged";
pub const BUNDLE_FILE: &str = ".baton-commits.bundle";

/// Writes every available file of the snapshot into `folder`, which must be new or empty. Returns the files that could
/// not be written, each with its cause.
pub fn extract(source: &Source<'_>, folder: &Path) -> Result<Vec<Refusal>> {
    let make = || {
        fs::create_dir_all(folder)?;
        match fs::read_dir(folder)?.next() {
            Some(_) => Err(io::Error::from(ErrorKind::DirectoryNotEmpty)),
            None => Ok(()),
        }
    };
    make().map_err(about(&folder.display()))?;

    let write = |path: &RepoPath, version: Option<Version>| {
        let Some(version) = version else { return Ok(()) };
        let native = files::make_folders(folder, path, drop);
        native.and_then(|native| files::create(&native, &version)).map_err(about(path))
    };
    let mut outcomes = Vec::new();
    for change in &source.snapshot.changes {
        outcomes.push(source.read_file(change).and_then(|file| write(&change.path, file)));
        let aside = [STAGED_FOLDER.as_bytes(), change.path.as_bytes()].join(&b'/');
        outcomes.push(staged_only(source, change).and_then(|it| write(&RepoPath::new(&aside), it)));
    }
    outcomes.push(source.read_bundle().and_then(|bundle| {
        let file = bundle.map(|bytes| Version { mode: Mode::Regular, permissions: None, bytes });
        write(&RepoPath::new(BUNDLE_FILE.as_bytes()), file)
    }));
    Ok(outcomes.into_iter().filter_map(Result::err).collect())
}

fn staged_only(source: &Source<'_>, change: &Change) -> Result<Option<Version>> {
    let Staged::Changed { entry, content } = &change.staged else { return Ok(None) };
    if change.file.is_some_and(|file| file.content == *content) {
        return Ok(None);
    }
    let bytes = source.read(&change.path, *content)?;
    Ok(Some(Version { mode: entry.mode, permissions: None, bytes }))
}
