//! What an approval covers: an action's exact words, and the folder that it starts in.
//!
//! A `cd` in a command is among its words, and leads to the same place whenever the command starts in the same folder.

use std::path::{Path, PathBuf};

use baton_log::Id;

use super::records::Request;
use crate::Call;
use crate::constraint::Action;

#[derive(Debug, Clone)]
pub struct Exact {
    pub words: String,
    /// `None` where neither the caller nor the action names one.
    pub folder: Option<String>,
}

impl Exact {
    pub fn of(call: &Call, action: &Action) -> Self {
        let start = call.place.folder.as_deref().map(Path::as_os_str);
        let parts = start.into_iter().chain(action.folders().map(AsRef::as_ref));
        let folder = Some(parts.collect::<PathBuf>()).filter(|it| !it.as_os_str().is_empty());
        Self { words: action.exact(), folder: folder.as_deref().map(one_spelling) }
    }

    /// A request that release 0.1 stored has no folder, and holds in the project's root alone.
    pub(super) fn is_asked_in(&self, request: &Request, call: &Call) -> bool {
        let root = || call.place.checkout.as_ref().map(|it| one_spelling(&it.main_root));
        request.action == self.words && request.folder.clone().or_else(root) == self.folder
    }

    pub(super) fn fingerprint(&self) -> Id {
        let folder = self.folder.as_deref().unwrap_or_default();
        let words = blake3::hash(self.words.as_bytes());
        Id::derive("action", &[words.as_bytes(), folder.as_bytes()])
    }

    /// How to name the folder in an `approval_request`, after its other arguments.
    pub fn folder_argument(&self) -> String {
        let argument = |folder: &String| format!(", and `working_directory` {folder:?}");
        self.folder.as_ref().map(argument).unwrap_or_default()
    }
}

/// Links are resolved, so that one which is pointed elsewhere takes no approval with it.
fn one_spelling(folder: &Path) -> String {
    let real = folder.is_absolute().then(|| dunce::canonicalize(folder).ok()).flatten();
    real.unwrap_or_else(|| folder.components().collect()).to_string_lossy().into_owned()
}
