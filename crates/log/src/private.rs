//! Files that only their owner can read, and that appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Dropped without a commit, it leaves nothing behind.
pub struct PrivateFile {
    path: PathBuf,
    temporary: BufWriter<NamedTempFile>,
}

impl PrivateFile {
    pub fn create(path: &Path) -> io::Result<Self> {
        let temporary = BufWriter::new(NamedTempFile::new_in(folder(path))?);
        Ok(Self { path: path.to_owned(), temporary })
    }

    /// Replaces whatever is at its path, atomically and durably.
    pub fn commit(self) -> io::Result<()> {
        let temporary = self.temporary.into_inner()?;
        temporary.as_file().sync_all()?;
        temporary.persist(&self.path)?;
        #[cfg(unix)]
        std::fs::File::open(folder(&self.path))?.sync_all()?;
        Ok(())
    }
}

impl Write for PrivateFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.temporary.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.temporary.flush()
    }
}

pub fn write_private(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = PrivateFile::create(path)?;
    file.write_all(contents)?;
    file.commit()
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
