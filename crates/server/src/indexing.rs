//! The background job that keeps the search index up to date, and the search for the embedding model's folder.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use baton_api::daemon::MODEL_WARNING;
use baton_api::{Home, named_folder};
use baton_core::Core;

/// How often to check whether the embedding model has been downloaded.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// A burst of writes is considered over after this long without one.
const QUIET: Duration = Duration::from_millis(100);
/// During a long burst of writes, one batch is still indexed this often.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const AFTER_FAILURE: Duration = Duration::from_secs(30);

/// Where installers put the model, as the number of folders to go up from the executable and the path down from there.
/// The rows are for a Linux package, an archive or the Windows installer, and a macOS bundle.
const SHIPPED: [(usize, &str); 3] =
    [(2, "share/baton/model"), (1, "model"), (2, "Resources/model")];

/// The folders in which to look for the model, in order of preference. If `BATON_MODEL_DIR` is set, only that folder is
/// used.
pub fn model_folders(home: &Home) -> Vec<PathBuf> {
    if let Ok(Some(folder)) = named_folder::model() {
        return vec![folder];
    }
    // Resolve symlinks, since on macOS `current_exe` may return the link that puts `baton` on the PATH.
    let program = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    let shipped =
        SHIPPED.iter().filter_map(|(up, path)| Some(program.ancestors().nth(*up)?.join(path)));
    std::iter::once(home.path().join("model")).chain(shipped).collect()
}

/// A warning if `BATON_MODEL_DIR` names a folder that does not exist or cannot be used.
pub fn missing_model_folder() -> Option<String> {
    let folder = match named_folder::model() {
        Ok(folder) => folder.filter(|folder| !folder.exists())?,
        Err(error) => return Some(format!("{} It is ignored. {}", error.cause, error.next_step)),
    };
    Some(format!(
        "{MODEL_WARNING}, because BATON_MODEL_DIR names {}, which does not exist. Run `baton model fetch`.",
        folder.display()
    ))
}

/// Indexes new text until the store is closed. It works mostly between bursts of writes, so as not to slow down a bulk
/// write.
pub fn run(core: &Core) {
    let indexer = core.indexer(lower_priority);
    lower_priority();
    let (mut seen, mut has_backlog) = (None, true);
    loop {
        let mut revision =
            indexer.wait(seen, if has_backlog { Duration::ZERO } else { LOOK_EVERY });
        let began = Instant::now();
        while seen.replace(revision) != Some(revision) && began.elapsed() < LONGEST_WAIT {
            std::thread::sleep(QUIET);
            revision = indexer.wait(None, Duration::ZERO);
        }
        has_backlog = match indexer.step() {
            Ok(has_worked) => has_worked,
            Err(_) if core.is_stopping() => return,
            Err(failure) => {
                tracing::warn!(error = %failure.0, "indexing failed");
                std::thread::sleep(AFTER_FAILURE);
                false
            }
        };
    }
}

/// Lowers this thread's priority. Only Linux sets it per thread; elsewhere it would slow the whole daemon.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
