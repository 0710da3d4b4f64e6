//! What a workspace's state files say of the work, for comparison with a checkpoint.

use std::path::Path;
use std::time::SystemTime;

use itertools::Itertools;

use super::files::Source;
use super::load::STATE_FILES;
use super::markdown::{Document, key};
use super::order::{ENTRY_FILES, INCLUDE_FILE, Order};
use super::run::Run;
use super::{Options, block, content_hash};
use crate::watch::has_init;

/// The state files in which an agent says what the work is and what comes next.
const WORK_FILES: [&str; 4] = ["STATE.md", "PLAN.md", "TODO.md", "TASKS.md"];

/// What state files such as STATE.md give as the state of the work.
#[derive(Debug, Clone, Default)]
pub struct FileState {
    pub next_action: Option<String>,
    /// The file and the line that give `next_action`, or else STATE.md.
    pub place: (&'static str, usize),
    /// Whether STATE.md gives its own status as blocked.
    pub is_blocked: bool,
}

impl FileState {
    /// Reads the state files in `root`. A quarantined file is taken to say nothing.
    pub fn read(root: &Path, options: &Options) -> Self {
        let Ok(mut run) = Run::open(root, options) else { return Self::default() };
        WORK_FILES.iter().for_each(|path| drop(run.screen(path)));
        run.read_state();
        let stated = run.state.next_action.as_ref().filter(|field| field.value().is_some());
        let place = match (stated, &run.report.next_action, run.source("TODO.md")) {
            (Some(field), ..) => ("STATE.md", field.line),
            (None, None, _) => ("STATE.md", 1),
            (None, Some(_), Some(_)) => ("TODO.md", 1),
            (None, Some(_), None) => ("TASKS.md", 1),
        };
        Self { is_blocked: run.state.is_blocked(), next_action: run.report.next_action, place }
    }

    /// Whether `step` is the next action in the state files, apart from letter case and punctuation.
    pub fn names(&self, step: &str) -> bool {
        self.next_action.as_deref().is_some_and(|own| key(own) == key(step))
    }
}

/// Whether `folder` is an INIT workspace: it has an INIT.md, or it has a state file and declares a load order.
pub fn is_workspace(folder: &Path) -> bool {
    let declares_order = |name: &&str| {
        let source = Source::read(folder, name);
        source.is_ok_and(|file| Order::declared(name, &Document::parse(&file.text)).is_some())
    };
    has_init(folder)
        || (STATE_FILES.iter().any(|name| folder.join(name).is_file())
            && ENTRY_FILES.iter().chain([&INCLUDE_FILE]).any(declares_order))
}

/// A hash of the state files in the canonical folder `root`. Baton's own writes and line endings do not change it.
pub fn state_hash(root: &Path) -> String {
    let text = |name| Source::read(root, name).map(|file| block::without(&file.text));
    content_hash(WORK_FILES.map(|name| text(name).unwrap_or_default()).iter().join("\0").as_bytes())
}

/// When one of the files that [`state_hash`] covers was last written.
pub fn state_modified_at(root: &Path) -> Option<SystemTime> {
    WORK_FILES.iter().filter_map(|name| root.join(name).metadata().ok()?.modified().ok()).max()
}
