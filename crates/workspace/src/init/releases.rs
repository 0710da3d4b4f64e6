//! Finds which files the person has released from quarantine, on behalf of `boot` and `adopt`. Those commands run
//! outside the daemon, so they cannot look that up themselves.

use std::collections::BTreeSet;
use std::path::Path;

use super::Options;
use super::carry::targets;
use super::load::STATE_FILES;
use super::order::STANDARD;
use super::run::Run;

/// Returns the hashes in `options.released` that belong to a file which `boot` or `adopt` would read in `root`.
pub fn releases_in(root: &Path, options: &Options) -> BTreeSet<String> {
    let run = (!options.released.is_empty()).then(|| Run::open(root, options).ok());
    let Some(mut run) = run.flatten() else { return BTreeSet::new() };
    let mut paths: Vec<_> = targets().flat_map(|target| run.origins(target)).collect();
    paths.extend(STANDARD.iter().chain(STATE_FILES).map(|path| path.to_string()));
    let hashes = paths.iter().filter_map(|path| Some(run.read(path).ok()?.hash()));
    hashes.filter(|hash| options.released.contains(hash)).collect()
}
