//! Runs the stages of INIT in order, and holds the state that they share.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::ancestors::Above;
use super::fields::State;
use super::files::{Source, Unusable, open_root};
use super::order::{ENTRY_FILES, INCLUDE_FILE, Need, Order};
use super::{Options, Problem, Report, Stage, Status};
use crate::Checkout;

/// Allows one writing run at a time. Otherwise two runs could both find no snapshot, and both create one.
static WRITING: Mutex<()> = Mutex::new(());

pub fn run(root: &Path, options: &Options) -> Report {
    let _turn = options.write.then(|| WRITING.lock().unwrap_or_else(PoisonError::into_inner));
    let mut run = Run::new(root, options);
    run.stage("PREFLIGHT", Run::preflight);
    if run.report.blockers.is_empty() {
        run.stage("INSPECT", Run::inspect);
        run.stage("SCAN", Run::scan);
        run.stage("LOAD", Run::load);
        run.stage("RECONCILE", Run::reconcile);
        run.stage("DISCOVER", Run::discover);
        run.stage("VALIDATE", Run::validate);
        // The stage that updates SNAPSHOT.md runs before the stage that declares the status, because it can fix the
        // cause of a warning. The report still lists it last.
        run.stage("SNAPSHOT", Run::snapshot);
        let snapshot = run.report.stages.pop();
        run.stage("DECLARE", Run::declare);
        run.report.stages.extend(snapshot);
    }
    run.report.status = run.status();
    run.report
}

/// Whether a change to this file could affect the next check of the project's instruction files, even though the last
/// report did not list it as watched.
pub fn is_relevant(relative_path: impl AsRef<Path>) -> bool {
    let path = relative_path.as_ref();
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let matters_anywhere = [ENTRY_FILES, &["SKILL.md", ".gitignore"]].concat().contains(&name);
    let matters_in_root = ["INIT.md", INCLUDE_FILE, ".mcp.json", "agents.json"].contains(&name);
    (matters_anywhere && !super::walk::is_skipped(path))
        || (matters_in_root && path.components().count() == 1)
}

pub(super) struct Run<'a> {
    /// The workspace root. It is a canonical path once the PREFLIGHT stage has passed.
    pub root: PathBuf,
    pub options: &'a Options,
    /// The names of the files and folders directly in the root.
    pub names: Vec<String>,
    /// The files read so far, by path. Each is read and scanned once, so that every stage sees the same text.
    pub files: BTreeMap<String, Result<Rc<Source>, Unusable>>,
    pub above: Above,
    pub order: Order,
    pub state: State,
    /// Whether STATE.md disagrees with SNAPSHOT.md.
    pub has_drifted: bool,
    /// The warnings about where STATE.md and SNAPSHOT.md disagree.
    pub drift: Vec<Problem>,
    /// Whether the timestamp in SNAPSHOT.md is too old.
    pub is_stale: bool,
    /// The warnings that are about this machine, and that another clone would not give.
    pub local_warnings: Vec<Problem>,
    /// The folder of the event log, once it has been chosen.
    pub log_folder: Option<&'static str>,
    pub report: Report,
    findings: Vec<String>,
}

impl<'a> Run<'a> {
    pub fn new(root: &Path, options: &'a Options) -> Self {
        Self {
            root: root.into(),
            options,
            names: Vec::new(),
            files: BTreeMap::new(),
            above: Above::default(),
            order: Order::default(),
            state: State::default(),
            has_drifted: false,
            drift: Vec::new(),
            is_stale: false,
            local_warnings: Vec::new(),
            log_folder: None,
            report: Report::default(),
            findings: Vec::new(),
        }
    }

    /// Opens a workspace without running the stages, as `boot` and `adopt` do.
    pub fn open(root: &Path, options: &'a Options) -> Result<Self, Problem> {
        let (root, names) = open_root(root)?;
        Ok(Self { names, ..Self::new(&root, options) })
    }

    fn stage(&mut self, name: &'static str, work: fn(&mut Self)) {
        let started = Instant::now();
        work(self);
        let (findings, micros) =
            (std::mem::take(&mut self.findings), started.elapsed().as_micros());
        self.report.stages.push(Stage { name, findings, micros: micros as u64 });
    }

    pub fn status(&self) -> Status {
        match (self.report.blockers.is_empty(), self.report.warnings.is_empty()) {
            (false, _) => Status::Blocked,
            (true, false) => Status::ReadyWithWarnings,
            (true, true) => Status::Ready,
        }
    }

    /// Whether the root has a file of exactly this name. Letter case matters even on a disk that ignores it, because
    /// other tools use `init.md` for something else.
    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }

    pub fn may_write(&self) -> bool {
        self.options.write && self.has("INIT.md")
    }

    /// The git repository that holds the workspace.
    pub fn repository(&self) -> Option<Checkout> {
        self.root.ancestors().find_map(Checkout::at)
    }

    /// Whether to leave alone the files that git may track. Every clone starts sessions, so their writes would conflict.
    pub fn spares_tracked_files(&self) -> bool {
        self.options.is_session_start && self.repository().is_some()
    }

    /// Whether the person released this file from quarantine. That approval covers its exact bytes, so Baton must not
    /// edit the file or copy its text into another.
    pub fn is_released(&self, source: &Source) -> bool {
        !self.options.released.is_empty() && self.options.released.contains(&source.hash())
    }

    /// Returns the file at `path` if it has already been read and is not quarantined. It may still have suspicious text
    /// that gave only a warning, or that the person released.
    pub fn source(&self, path: &str) -> Option<Rc<Source>> {
        self.files.get(path)?.as_ref().ok().cloned()
    }

    pub fn note(&mut self, finding: impl Into<String>) {
        self.findings.push(finding.into());
    }

    pub fn warn(&mut self, problem: Problem) {
        self.raise(Need::Recommended, problem);
    }

    pub fn warn_locally(&mut self, problem: Problem) {
        self.local_warnings.push(problem.clone());
        self.warn(problem);
    }

    pub fn block(&mut self, problem: Problem) {
        self.raise(Need::Required, problem);
    }

    pub fn raise(&mut self, need: Need, problem: Problem) {
        self.note(problem.message.clone());
        match need {
            Need::Required => self.report.blockers.push(problem),
            Need::Recommended => self.report.warnings.push(problem),
            Need::Optional => {}
        }
    }

    /// Records the outcome of a write, and returns whether the file is now as it should be.
    pub fn wrote(&mut self, path: &str, outcome: Result<bool, Problem>) -> bool {
        let succeeded = outcome.is_ok();
        match outcome {
            Ok(true) => {
                self.note(format!("Wrote {path}."));
                self.report.written.push(path.into());
            }
            Ok(false) => {}
            Err(problem) => self.warn_locally(problem),
        }
        succeeded
    }
}
