//! A folder used as a sync remote. It works on FAT: it needs no links, locks, permissions or case-sensitive names.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::{Listed, Listing, Remote, RemoteError};

/// The temporary name of a file being written. Each writer reuses this name, so a partial file left by an unplugged USB
/// stick is overwritten by the next upload.
const UNFINISHED: &str = ".unfinished";

/// The path of Baton's folder on the remote. Only `prepare` creates it, so that the empty mount point of an unplugged
/// USB stick is not mistaken for an empty remote.
pub struct Folder(pub PathBuf);

impl Remote for Folder {
    fn prepare(&self) -> Result<(), RemoteError> {
        Ok(fs::create_dir_all(&self.0)?)
    }

    fn list(&self) -> Result<Listing, RemoteError> {
        let mut listing = Listing::default();
        for (folder, _) in children(&self.0)?.into_iter().filter(|(_, about)| about.is_dir()) {
            match unless_gone(children(&self.0.join(&folder))) {
                Ok(inside) => {
                    let files = inside.into_iter().flatten().filter(|(_, about)| about.is_file());
                    let files =
                        files.map(|(name, about)| listed(format!("{folder}/{name}"), &about));
                    listing.files.extend(files);
                }
                Err(error) if is_writers(&folder) => {
                    listing.unreadable.push((folder, error.into()))
                }
                // A file server keeps private folders of its own, such as `@eaDir`.
                Err(_) => {}
            }
        }
        Ok(listing)
    }

    fn get(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError> {
        let Some(file) = unless_gone(File::open(self.0.join(path)))? else { return Ok(None) };
        let mut bytes = Vec::new();
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    }

    fn put(&self, path: &str, bytes: Vec<u8>) -> Result<Listed, RemoteError> {
        let target = self.0.join(path);
        let folder = target.parent().unwrap_or(&self.0);
        if !folder.is_dir() {
            fs::create_dir(folder)?;
            sync_folder(&self.0);
        }
        let unfinished = folder.join(UNFINISHED);
        let write = || {
            // Delete and recreate the file, so that a symlink planted under this name is not followed.
            unless_gone(fs::remove_file(&unfinished))?;
            let mut file = File::create_new(&unfinished)?;
            file.write_all(&bytes)?;
            baton_file::flush(&file)?;
            drop(file);
            fs::rename(&unfinished, &target)
        };
        write().inspect_err(|_| _ = fs::remove_file(&unfinished))?;
        sync_folder(folder);
        Ok(listed(path.to_owned(), &target.metadata()?))
    }

    fn delete(&self, path: &str) -> Result<(), RemoteError> {
        Ok(unless_gone(fs::remove_file(self.0.join(path))).map(drop)?)
    }
}

/// Whether a folder is named like the fingerprint of a signing key.
fn is_writers(folder: &str) -> bool {
    folder.len() == 32 && folder.bytes().all(|letter| letter.is_ascii_hexdigit())
}

/// Lists a folder's contents with their metadata, without following symlinks.
fn children(folder: &Path) -> io::Result<Vec<(String, Metadata)>> {
    let mut children = Vec::new();
    for child in fs::read_dir(folder)? {
        let child = child?;
        children.extend(child.file_name().into_string().ok().zip(unless_gone(child.metadata())?));
    }
    Ok(children)
}

fn listed(path: String, about: &Metadata) -> Listed {
    let modified = about.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let stamp = format!("{}@{}", about.len(), modified.unwrap_or_default().as_nanos());
    Listed { path, size: about.len(), stamp }
}

/// Flushes a folder so that a rename in it is durable. Errors are ignored: Windows and some network shares cannot flush
/// a folder, and do not need to.
fn sync_folder(folder: &Path) {
    let _ = baton_file::flush_folder(folder);
}

/// Turns "not found" into `None`, since other devices may delete their files at any moment.
fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

impl From<io::Error> for RemoteError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::Away,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::Full,
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
                Self::Denied(error.to_string())
            }
            _ => Self::Failed(error.to_string()),
        }
    }
}
