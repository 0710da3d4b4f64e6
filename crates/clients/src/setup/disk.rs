//! Reading and replacing files that are someone else's: a link stays a link, and a mode stays as it is.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use baton_api::{Error, Result};
use baton_file::AtomicFile;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub fn read(path: &Path) -> Result<Option<String>> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(Error::file("read", path, &error)),
    };
    let is_utf16 = bytes.starts_with(&[0xff, 0xfe]) || bytes.starts_with(&[0xfe, 0xff]);
    String::from_utf8(bytes).map(Some).map_err(|_| {
        let how = if is_utf16 { "is saved as UTF-16" } else { "is not UTF-8" };
        let cause = format!("{} {how}.", path.display());
        Error::invalid(cause, "Baton leaves it alone. Save it as UTF-8, and try again.")
    })
}

/// Replacing a file would succeed though it is read-only, and so go against what its owner meant.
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

/// The file appears whole or not at all. A new one is for its owner only.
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
                // Only root can give a file away, and only root needs to.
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

/// Where links lead, whether or not anything is there yet.
fn target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default()
}
