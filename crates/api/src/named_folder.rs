//! Resolves the folders given by `BATON_HOME`, `--home` and `BATON_MODEL_DIR`.
//!
//! A coding agent passes these on exactly as written in its configuration, with no shell to expand them, and starts
//! Baton in whichever project is open. Taken literally, `~/data` would create a store and a signing key inside each
//! repository.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use crate::{Error, Home, Result};

pub(crate) const MODEL_DIR: &str = "BATON_MODEL_DIR";

/// The ways in which shells and coding agents' configuration files abbreviate the home directory.
const HOME_SPELLINGS: [&str; 10] = [
    "~",
    "$HOME",
    "${HOME}",
    "${env:HOME}",
    "{env:HOME}",
    "${userHome}",
    "%USERPROFILE%",
    "${USERPROFILE}",
    "$env:USERPROFILE",
    "${env:USERPROFILE}",
];

static IS_TYPED: AtomicBool = AtomicBool::new(false);

/// Allows relative folders in this process. Call it when a person typed the command, and so knows its working
/// directory.
pub fn allow_relative() {
    IS_TYPED.store(true, Ordering::Relaxed);
}

/// The folder that `BATON_MODEL_DIR` names, if it is set.
pub fn model() -> Result<Option<PathBuf>> {
    from_variable(MODEL_DIR)
}

/// Reads a folder from an environment variable. A relative path must start with `./` or `../`, because a variable may
/// still be set when later commands run in other directories.
pub(crate) fn from_variable(name: &str) -> Result<Option<PathBuf>> {
    let folder = std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let resolved = folder
        .map(|folder| resolve(name, &folder, folder.starts_with(".") || folder.starts_with("..")));
    resolved.transpose()
}

pub(crate) fn from_flag(name: &str, folder: &Path) -> Result<PathBuf> {
    let text = folder.to_string_lossy();
    resolve(name, folder, !text.starts_with('~') && !text.contains(['$', '%', '{']))
}

/// The path with a leading `~`, `$HOME` or the like replaced by the home directory.
pub fn expand_home(path: &Path) -> Result<PathBuf> {
    let text = path.to_str().unwrap_or_default();
    let (first, rest) = text.split_once(['/', '\\']).unwrap_or((text, ""));
    if HOME_SPELLINGS.iter().any(|spelling| spelling.eq_ignore_ascii_case(first)) {
        return Ok(Home::user()?.join(rest.trim_start_matches(['/', '\\'])));
    }
    Ok(path.to_owned())
}

fn resolve(setting: &str, folder: &Path, is_plainly_relative: bool) -> Result<PathBuf> {
    let expanded = expand_home(folder)?;
    if expanded.is_absolute() || (is_plainly_relative && IS_TYPED.load(Ordering::Relaxed)) {
        return std::path::absolute(&expanded).map_err(|error| Error::file("use", folder, &error));
    }
    let cause = format!(
        "{setting} is {folder:?}, which would be another folder in each working directory."
    );
    Err(Error::invalid(cause, "Give an absolute path, or one that starts with `~/`."))
}
