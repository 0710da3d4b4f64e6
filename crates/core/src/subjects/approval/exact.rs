//! What an approval covers: the exact text of an action, and the folder that the action starts in.
//!
//! A `cd` inside a command needs no special handling. It is part of the text, so from the same
//! starting folder it always leads to the same place.

use std::path::{Path, PathBuf};

use baton_log::Id;

use super::records::Request;
use crate::kernel::Call;
use crate::subjects::constraint::Action;

#[derive(Debug, Clone)]
pub struct ExactAction {
    pub words: String,
    /// The folder that the action starts in. `None` if neither the caller nor the action names a
    /// folder.
    pub folder: Option<String>,
}

impl ExactAction {
    pub fn of(call: &Call, action: &Action) -> Self {
        let start = call.place.folder.as_deref().map(Path::as_os_str);
        let parts = start.into_iter().chain(action.folders().map(AsRef::as_ref));
        let folder = Some(parts.collect::<PathBuf>()).filter(|it| !it.as_os_str().is_empty());
        let mounted = call.caller.mount().zip(folder.as_ref()).and_then(|(it, at)| it.on_host(at));
        let folder = mounted.or(folder);
        Self { words: action.exact(), folder: folder.as_deref().map(canonical_path) }
    }

    /// Whether `request` asks for exactly this action in this folder. Requests stored by release
    /// 0.1 have no folder, and apply only in the project's root.
    pub(super) fn matches_request(&self, request: &Request, call: &Call) -> bool {
        let root = || call.place.checkout.as_ref().map(|it| canonical_path(&it.main_root));
        request.action == self.words && request.folder.clone().or_else(root) == self.folder
    }

    pub(super) fn fingerprint(&self) -> Id {
        let folder = self.folder.as_deref().unwrap_or_default();
        let words = blake3::hash(self.words.as_bytes());
        Id::derive("action", &[words.as_bytes(), folder.as_bytes()])
    }

    /// The end of the sentence that tells an agent how to call `approval_request`, naming the
    /// `working_directory` to pass. Empty if there is no folder.
    pub fn folder_argument(&self) -> String {
        let argument = |folder: &String| format!(", and `working_directory` {folder:?}");
        self.folder.as_ref().map(argument).unwrap_or_default()
    }
}

/// The folder's canonical path. Symbolic links are resolved, so that repointing a link cannot move
/// an approval to another folder.
fn canonical_path(folder: &Path) -> String {
    let real = folder.is_absolute().then(|| dunce::canonicalize(folder).ok()).flatten();
    real.unwrap_or_else(|| folder.components().collect()).to_string_lossy().into_owned()
}
