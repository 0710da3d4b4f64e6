//! The SCAN stage of INIT: finds the load order and the nested instruction files, and scans every file for prompt
//! injection before it is used.

use std::rc::Rc;
use std::{panic, thread};

use baton_guard::{scan, secrets};
use itertools::Itertools;
use serde_json::json;

use super::files::{Source, Unusable};
use super::load::STATE_FILES;
use super::run::Run;
use super::{Finding, Problem, Quarantined, dates, hierarchy, templates, walk, write};

impl Run<'_> {
    pub(super) fn scan(&mut self) {
        self.create_entry_file();
        // Searching for instruction files mostly waits for git, so the files in the load order are scanned in the
        // meantime.
        let root = self.root.clone();
        let search = || walk::instruction_files(&root);
        let (mut paths, problems) = thread::scope(|scope| {
            let searching = thread::Builder::new().spawn_scoped(scope, search);
            self.screen_listed();
            match searching {
                Ok(searching) => {
                    searching.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
                }
                Err(_) => search(),
            }
        });
        problems.into_iter().for_each(|problem| self.warn(problem));
        paths.retain(|path| path.contains('/'));
        paths.extend(self.entry_files().into_iter().map(String::from));
        for path in &paths {
            self.screen(path);
        }
        // Git lists a deleted file until the deletion is staged.
        paths.retain(|path| !matches!(self.files[path], Err(Unusable::Missing)));
        self.report.hierarchy = hierarchy::tree(paths);
        self.scan_ancestors();
        let skills = self.skill_files();
        for path in &skills {
            self.screen(path);
        }

        let passed = self.files.values().flatten().count();
        let withheld = self.report.quarantined.len();
        self.note(format!("Files passed: {passed}; quarantined: {withheld}"));
        self.note(format!("Instruction files in the hierarchy: {}", self.report.hierarchy.len()));
    }

    fn screen_listed(&mut self) {
        self.order = self.find_order();
        for entry in self.order.entries.clone() {
            self.screen(&entry.path);
        }
        if self.is_structured() {
            STATE_FILES.iter().for_each(|path| drop(self.screen(path)));
        }
    }

    fn create_entry_file(&mut self) {
        if self.may_write() && !self.has("AGENTS.md") {
            let text = templates::entry_file(&self.names);
            if self.wrote("AGENTS.md", write::create(&self.root, "AGENTS.md", &text)) {
                self.names.push("AGENTS.md".into());
            }
        }
    }

    /// Returns the file at `path` if it is readable and passes the scan. The result is cached for the rest of the run.
    pub(super) fn screen(&mut self, path: &str) -> Option<Rc<Source>> {
        if !self.files.contains_key(path) {
            let outcome = self.read(path).and_then(|source| self.admit(source));
            self.files.insert(path.into(), outcome.map(Rc::new));
        }
        self.source(path)
    }

    pub(super) fn read(&mut self, path: &str) -> Result<Source, Unusable> {
        super::files::permitted(path.as_ref())?;
        self.report.watched.insert(path.into());
        if !path.contains('/') && !self.has(path) {
            let other = self.names.iter().find(|name| name.eq_ignore_ascii_case(path));
            return Err(other.cloned().map_or(Unusable::Missing, Unusable::OtherCase));
        }
        Source::read(&self.root, path)
    }

    pub(super) fn admit(&mut self, source: Source) -> Result<Source, Unusable> {
        let (path, text) = (source.path.as_str(), source.text.as_str());
        let verdict = scan::scan(text);
        let first_grave =
            verdict.findings.iter().find(|found| found.quarantine).map(|found| found.line);
        let findings = verdict.findings.into_iter().map(|finding| Finding {
            line: finding.line,
            kind: format!("{:?}", finding.kind).to_lowercase(),
            message: finding.message,
        });
        let findings: Vec<_> = findings.collect();

        if !findings.is_empty() && self.is_released(&source) {
            self.note(format!("{path} was released by a person."));
        } else if let Some(line) = first_grave {
            return Err(self.quarantine(&source, line, findings));
        } else if let Some(finding) = findings.first() {
            // The warning must not quote the suspicious text, because warnings are written into STATE.md, which agents
            // read.
            let message = format!("{path} has suspicious text ({}).", finding.kind);
            let fix = "`baton scan` shows it. Remove it if you did not mean it.";
            self.warn(Problem::new(path, finding.line, message, fix));
        }

        let secrets = secrets::find(text);
        if let Some(first) = secrets.first() {
            let kinds = secrets.iter().map(|secret| secret.kind).unique().join(", ");
            let message = format!("{path} holds what looks like a secret ({kinds}).");
            let fix = "Move it to .secrets/ or an environment variable, and rotate it.";
            let line = text[..first.range.start].matches('\n').count() + 1;
            self.warn(Problem::new(path, line, message, fix));
        }
        Ok(source)
    }

    fn quarantine(&mut self, source: &Source, line: usize, findings: Vec<Finding>) -> Unusable {
        let (path, hash) = (source.path.clone(), source.hash());
        if self.may_write() {
            let ts = dates::format(self.options.now);
            let record = json!({ "ts": ts, "file": path, "hash": hash, "findings": findings });
            let logs = self.log_folder();
            let name = format!("{logs}/quarantine/{}-{}.json", path.replace('/', "_"), &hash[..16]);
            self.wrote(&name, write::create(&self.root, &name, format!("{record:#}\n")));
        }
        // Give only the kinds of the findings, because their messages may quote the text that is being withheld.
        let cause = Unusable::Quarantined {
            line,
            reason: findings.iter().map(|finding| &finding.kind).unique().join(", "),
        };
        let revealed = scan::reveal(&source.text);
        self.report.quarantined.push(Quarantined { path, hash, findings, revealed });
        cause
    }
}
