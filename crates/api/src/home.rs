//! Locates Baton's data folder and the files in it.
//!
//! Coding agents remove most environment variables from the servers that they start, so every path is derived from
//! `BATON_HOME` or, without it, from the home directory alone.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use interprocess::local_socket::{GenericFilePath, Name, ToFsName};

use crate::{Error, Result, named_folder, out_of_reach};

static CHOSEN: OnceLock<PathBuf> = OnceLock::new();

#[derive(Debug, Clone)]
pub struct Home(PathBuf);

impl Home {
    /// The name of the daemon's socket, in the data folder and in the folder that a container mounts.
    pub const SOCKET: &str = "daemon.sock";

    /// Sets the data folder for this process, overriding `BATON_HOME`.
    pub fn choose(folder: PathBuf) {
        CHOSEN.get_or_init(|| folder);
    }

    pub fn find() -> Result<Self> {
        let named = match CHOSEN.get() {
            Some(folder) => Some(named_folder::from_flag("--home", folder)?),
            None => named_folder::from_variable("BATON_HOME")?,
        };
        match named {
            Some(folder) => Self::at(&folder),
            None => Self::at(&Self::user()?.join(".baton")),
        }
    }

    pub fn at(folder: &Path) -> Result<Self> {
        let absolute =
            std::path::absolute(folder).map_err(|error| Error::file("use", folder, &error))?;
        Ok(Self(absolute.components().collect()))
    }

    /// The person's home directory.
    pub fn user() -> Result<PathBuf> {
        let folders = directories::BaseDirs::new().filter(|found| found.home_dir().is_absolute());
        let folders = folders.ok_or_else(|| {
            Error::invalid("There is no home directory.", "Set HOME to an absolute path.")
        })?;
        Ok(folders.home_dir().to_owned())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The folder that the container with this name mounts.
    pub fn container_share(&self, name: &str) -> PathBuf {
        self.0.join("containers").join(name)
    }

    /// In a container, the folder that its host shares. A link that leads nowhere counts too, so that a missing mount
    /// is an error, and not the start of a second store.
    pub fn host_share(&self) -> Option<PathBuf> {
        Some(self.0.join("host")).filter(|share| share.symlink_metadata().is_ok())
    }

    pub fn lock_file(&self) -> PathBuf {
        self.0.join("daemon.lock")
    }

    /// Whether a running daemon, or a restore, holds the data folder's lock.
    pub fn is_locked(&self) -> bool {
        File::open(self.lock_file()).is_ok_and(|lock| lock.try_lock_shared().is_err())
    }

    /// Creates the data folder and the socket's folder, accessible to their owner only.
    pub fn create(&self) -> Result<()> {
        let create = |folder: &Path| {
            create_private(folder).map_err(|error| {
                out_of_reach::if_start_is_blocked(&error)
                    .unwrap_or_else(|| Error::file("create", folder, &error))
            })
        };
        // The data folder may be a symlink, so it is resolved first. The socket's folder must not be one, since it can
        // be in `/tmp`.
        create(&dunce::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone()))?;
        self.socket_path().parent().filter(|_| cfg!(unix)).map_or(Ok(()), create)
    }

    pub fn socket(&self) -> io::Result<Name<'static>> {
        let path = self.socket_path();
        #[cfg(unix)]
        path.parent().map_or(Ok(()), check_owner)?;
        path.to_fs_name::<GenericFilePath>()
    }

    #[cfg(unix)]
    pub fn socket_path(&self) -> PathBuf {
        // The socket goes in the data folder only if that path is short enough: the OS limits a socket's path to about
        // 100 bytes.
        let folder = dunce::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone());
        let inside = folder.join(Self::SOCKET);
        if inside.as_os_str().len() < 100 {
            return inside;
        }
        format!("/tmp/baton-{}/{}.sock", rustix::process::geteuid().as_raw(), short_hash(&folder))
            .into()
    }

    #[cfg(windows)]
    pub fn socket_path(&self) -> PathBuf {
        format!(
            r"\\.\pipe\baton-{}",
            short_hash(&dunce::canonicalize(&self.0).unwrap_or_else(|_| self.0.clone()))
        )
        .into()
    }
}

fn short_hash(folder: &Path) -> String {
    blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex()[..24].to_owned()
}

fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).create(folder)?;
    #[cfg(unix)]
    {
        check_owner(folder)?;
        std::fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    Ok(())
}

/// Checks that this user owns the folder. Another user who owned the socket's folder could pose as the daemon, and one
/// who owned a symlink in its place could point it anywhere.
#[cfg(unix)]
fn check_owner(folder: &Path) -> io::Result<()> {
    use std::os::unix::fs::MetadataExt;
    if folder.symlink_metadata()?.uid() == rustix::process::geteuid().as_raw() {
        return Ok(());
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "the folder belongs to another user"))
}
