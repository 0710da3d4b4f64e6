//! Remotes: the plain file storage through which devices sync, either a folder or an S3 bucket. Baton uses only its own
//! sub-folder there.

mod folder;
mod profile;
mod s3;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::profile::{Issued, Profile};

const ROOT: &str = "baton-sync";

/// File storage for sync. Every path has the form `folder/file`.
pub trait Remote: Sync {
    /// Sets the remote up for its first use.
    fn prepare(&self) -> Result<(), RemoteError>;

    fn list(&self) -> Result<Listing, RemoteError>;

    /// Reads at most `limit` bytes of a file, or returns `None` if the file does not exist.
    fn get(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError>;

    /// Writes a file atomically. It is durable when this returns.
    fn put(&self, path: &str, bytes: Vec<u8>) -> Result<Listed, RemoteError>;

    /// Deletes a file. It is not an error if the file is already gone.
    fn delete(&self, path: &str) -> Result<(), RemoteError>;
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub files: Vec<Listed>,
    /// The writers' folders that could not be listed, as when another user made them private, each with the reason.
    pub unreadable: Vec<(String, RemoteError)>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Listed {
    pub path: String,
    pub size: u64,
    /// An opaque value that changes whenever the file changes.
    pub stamp: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RemoteError {
    #[error("it is not there")]
    Away,
    #[error("it is full")]
    Full,
    #[error("it is read-only, or this device may not use it ({0})")]
    Denied(String),
    #[error("the AWS profile `{name}` gave no keys: {reason}")]
    Profile { name: String, reason: String },
    #[error("{0}")]
    Failed(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    Folder(PathBuf),
    Bucket { url: String, endpoint: Option<String>, region: Option<String> },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Credentials {
    pub access_key_id: String,
    pub secret_access_key: String,
    pub session_token: Option<String>,
}

impl Location {
    /// False if the remote is a folder that is not available now, such as on an unplugged USB stick or an unmounted
    /// share.
    pub fn is_at_hand(&self) -> bool {
        !matches!(self, Self::Folder(path) if !path.join(ROOT).is_dir())
    }

    /// Whether the remote is a folder that has this file or sub-folder.
    pub fn has(&self, path: &str) -> bool {
        matches!(self, Self::Folder(folder) if folder.join(ROOT).join(path).exists())
    }

    /// Connects to the remote. A bucket's credentials must be passed in: the usual automatic search for them would end
    /// by contacting a cloud's metadata address.
    pub fn open(&self, credentials: Option<Credentials>) -> Result<Box<dyn Remote>, RemoteError> {
        match self {
            Self::Folder(path) => Ok(Box::new(folder::Folder(path.join(ROOT)))),
            Self::Bucket { url, endpoint, region } => {
                let credentials =
                    credentials.ok_or_else(|| RemoteError::Denied("no credentials".into()))?;
                let (endpoint, region) = (endpoint.as_deref(), region.as_deref());
                Ok(Box::new(s3::Bucket::open(url, endpoint, region, credentials)?))
            }
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::Bucket { url, .. } => url.fmt(f),
        }
    }
}
