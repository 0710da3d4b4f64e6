//! Reads and replaces other programs' configuration files, preserving symlinks and permissions.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use baton_api::{Error, Result};
use baton_file::AtomicFile;

/// The most symlinks to follow in a row, which is the same limit as Linux has.
const MAX_LINKS: usize = 40;

pub fn read(path: &Path) -> Result<Option<String>> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Error::file("read", path, &error)),
    };
    String::from_utf8(bytes).map(Some).map_err(|_| {
        let cause = format!("{} is not UTF-8.", path.display());
        Error::invalid(cause, "Baton leaves it alone. Save it as UTF-8, and try again.")
    })
}

/// Fails if the file is read-only. Replacing it by a rename would succeed anyway, against its owner's wishes.
pub fn require_writable(path: &Path) -> Result<()> {
    if fs::metadata(path).is_ok_and(|file| file.permissions().readonly()) {
        let cause = format!("{} is read-only.", path.display());
        return Err(Error::invalid(
            cause,
            "Baton leaves it alone. Make it writable, and try again.",
        ));
    }
    Ok(())
}

/// Writes a file atomically. A new file is readable by its owner only.
pub fn write(path: &Path, text: &str) -> Result<()> {
    let target = target(path);
    let write = || -> io::Result<()> {
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder)?;
        let mut partial = AtomicFile::create(&target)?;
        partial.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&target) {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Keep the file's owner. Only root may change an owner, and only root can be editing another user's
                // file, so a failure is ignored.
                let _ = fchown(partial.as_file(), Some(old.uid()), Some(old.gid()));
            }
            partial.as_file().set_permissions(old.permissions())?;
        }
        partial.commit()
    };
    write().map_err(|error| Error::file("write", path, &error))
}

pub fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(target(path)) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(Error::file("remove", path, &error))
        }
        _ => Ok(()),
    }
}

/// Follows symlinks to the final path, even if no file exists there yet.
fn target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
