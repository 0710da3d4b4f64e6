//! The person's home folder, and the folders in it that belong to their coding agents.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Serialize;

/// Neither the home folder nor a client's own folder is a project.
#[derive(Clone, Debug, Default, Serialize)]
pub struct UserHome {
    pub path: PathBuf,
    /// The coding agents' own folders, relative to `path`. This crate knows of no particular agent,
    /// so its caller names them.
    pub client_folders: Vec<&'static str>,
}

impl Deref for UserHome {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}
