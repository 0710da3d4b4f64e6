//! The background job that keeps search up to date, and where the model is looked for.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use baton_api::daemon::MODEL_WARNING;
use baton_api::{Home, named_folder};
use baton_core::Core;

/// How soon a newly fetched model is noticed.
const LOOK_EVERY: Duration = Duration::from_secs(2);
/// So long without a write ends a burst of them.
const LULL: Duration = Duration::from_millis(100);
/// While writes go on, one batch is done this often.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
const AFTER_FAILURE: Duration = Duration::from_secs(30);

/// Where a Linux package, an archive or the Windows installer, and a macOS bundle put the model: so many steps up from
/// the program, then down.
const SHIPPED: [(usize, &str); 3] =
    [(2, "share/baton/model"), (1, "model"), (2, "Resources/model")];

/// In order of preference. A folder that the person names is the only one.
pub fn model_folders(home: &Home) -> Vec<PathBuf> {
    if let Ok(Some(folder)) = named_folder::model() {
        return vec![folder];
    }
    // On macOS this may be the link that puts `baton` on the PATH.
    let program = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
    let shipped =
        SHIPPED.iter().filter_map(|(up, path)| Some(program.ancestors().nth(*up)?.join(path)));
    std::iter::once(home.path().join("model")).chain(shipped).collect()
}

/// Says so if the person named a folder that is not there, or that cannot be used.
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

/// Runs until the store is closed. It works in the lulls between writes, so that a bulk of them has the machine.
pub fn run(core: &Core) {
    let indexer = core.indexer(give_way);
    give_way();
    let (mut seen, mut has_backlog) = (None, true);
    loop {
        let mut revision =
            indexer.wait(seen, if has_backlog { Duration::ZERO } else { LOOK_EVERY });
        let began = Instant::now();
        while seen.replace(revision) != Some(revision) && began.elapsed() < LONGEST_WAIT {
            std::thread::sleep(LULL);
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

/// Only on Linux is this priority the thread's own; elsewhere it would slow the whole daemon.
fn give_way() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
