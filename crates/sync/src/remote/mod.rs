//! Dumb storage: a folder, or a bucket. Baton keeps to a folder of its own in either.

mod folder;
mod s3;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const ROOT: &str = "baton-sync";

/// Paths are a folder's name, a slash and a file's name.
pub trait Remote: Sync {
    /// Makes it ready for its first use.
    fn prepare(&self) -> Result<(), RemoteError>;

    fn list(&self) -> Result<Vec<Listed>, RemoteError>;

    /// At most `limit` bytes of a file, or `None` if it has gone.
    fn get(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>, RemoteError>;

    /// The file appears whole or not at all, and is durable when this returns.
    fn put(&self, path: &str, bytes: Vec<u8>) -> Result<Listed, RemoteError>;

    /// A file that has gone already is no fault.
    fn delete(&self, path: &str) -> Result<(), RemoteError>;
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Listed {
    pub path: String,
    pub size: u64,
    /// Changes when the file does.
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
    /// False for a stick that is not in, or a share that is not mounted.
    pub fn is_at_hand(&self) -> bool {
        !matches!(self, Self::Folder(path) if !path.join(ROOT).is_dir())
    }

    /// A bucket needs credentials. They are never looked for, since that would end at a cloud's metadata address.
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
