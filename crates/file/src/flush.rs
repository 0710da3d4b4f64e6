//! Makes what was written to a file, or renamed in a folder, survive a power cut.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Flushes a file to its disk. Use this instead of [`File::sync_all`].
///
/// On macOS `sync_all` also empties the drive's own cache (`F_FULLFSYNC`), which an SMB share refuses. A plain `fsync`
/// is then the most that can be done.
pub fn flush(file: &File) -> io::Result<()> {
    match file.sync_all() {
        #[cfg(unix)]
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        flushed => flushed,
    }
}

/// Flushes a folder's list of names. Windows and some network shares cannot, and make a rename durable without it.
pub fn flush_folder(folder: &Path) -> io::Result<()> {
    match File::open(folder).and_then(|folder| flush(&folder)) {
        Err(error) if error.kind() == ErrorKind::PermissionDenied || is_unsupported(&error) => {
            Ok(())
        }
        flushed => flushed,
    }
}

fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        if matches!(Errno::from_io_error(error), Some(Errno::NOTSUP | Errno::NOTTY)) {
            return true;
        }
    }
    matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported)
}
