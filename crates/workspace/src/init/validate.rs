//! The VALIDATE stage of INIT: checks that the required files exist and have their required fields and sections.

use itertools::Itertools;
use jiff::SignedDuration;

use super::fields::{self, placeholders};
use super::files::{Source, Unusable};
use super::markdown::Document;
use super::order::{ENTRY_FILES, Entry, Need};
use super::reconcile::excerpt;
use super::run::Run;
use super::{Problem, dates};

const MAX_SNAPSHOT_AGE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A local time written without its zone can be this far ahead of UTC.
const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_hours(14);

/// The required sections. A row has the file, the heading to suggest if the section is missing, and the words that
/// identify its heading.
const SECTIONS: &[(&str, &str, &[&str])] = &[
    ("SELF.md", "Operating principles", &["principles"]),
    ("SELF.md", "Non-goals", &["non goals", "nongoals"]),
    ("SOUL.md", "Essence", &["essence", "core truths", "philosophy"]),
    ("SOUL.md", "Purpose", &["purpose"]),
];

impl Run<'_> {
    pub(super) fn validate(&mut self) {
        self.validate_files();
        if self.order.is_full() {
            self.validate_sections();
        }
        self.guard();
        self.validate_state();
        self.validate_snapshot();
        if self.is_structured() {
            self.validate_copies();
            let loaded = self.report.loaded.iter().filter_map(|file| self.source(&file.path));
            loaded.collect_vec().iter().for_each(|source| self.find_placeholders(source));
        }
        if self.has_bootstrap() {
            self.note("BOOTSTRAP.md is present: on a first run, follow it, then delete it.");
        }
    }

    fn validate_files(&mut self) {
        let entries = self.order.entries.clone();
        let required = entries.iter().filter(|entry| entry.need == Need::Required);
        let usable = required.clone().filter(|entry| self.source(&entry.path).is_some()).count();
        self.note(format!("Required files that are usable: {usable} of {}", required.count()));

        let mut unusable = self.files.clone();
        for entry in &entries {
            if let Some(Err(cause)) = unusable.remove(&entry.path) {
                self.report_unusable(entry, &cause);
            }
        }
        for (path, outcome) in unusable {
            if let Err(cause) = outcome {
                self.report_unusable(&Entry { path, need: Need::Optional, line: None }, &cause);
            }
        }
    }

    fn report_unusable(&mut self, entry: &Entry, cause: &Unusable) {
        let is_entry_file = ENTRY_FILES.contains(&entry.path.trim_start_matches("../"));
        let mut problem = cause.problem(&entry.path);
        let need = match cause {
            Unusable::Missing | Unusable::OtherCase(_)
                if entry.need == Need::Optional && entry.line.is_none() =>
            {
                return;
            }
            Unusable::Missing if is_entry_file => {
                let command = if self.has("INIT.md") { "baton init" } else { "baton init --adopt" };
                problem.fix = format!("Run `{command}` to create it.");
                entry.need
            }
            Unusable::Missing | Unusable::Empty => {
                if ["IDENTITY.md", "SELF.md"].contains(&&*entry.path) && self.has_bootstrap() {
                    problem.fix = format!("On a first run, follow BOOTSTRAP.md. {}", problem.fix);
                }
                entry.need
            }
            // Coding agents load AGENTS.md and CLAUDE.md themselves, so Baton cannot withhold them and must report the
            // workspace as blocked instead.
            Unusable::Quarantined { .. } if is_entry_file => Need::Required,
            _ => entry.need.max(Need::Recommended),
        };
        if let (Unusable::Outside | Unusable::Secret, Some(line)) = (cause, entry.line) {
            (problem.file, problem.line) = (self.order.file.clone(), line);
        }
        self.raise(need, problem);
    }

    fn validate_sections(&mut self) {
        for (path, heading, marks) in SECTIONS {
            let Some(source) = self.source(path) else { continue };
            let document = Document::parse(&source.text);
            let sections = document.sections(|key| marks.iter().any(|mark| key.contains(mark)));
            let sections = sections.collect_vec();
            if sections.iter().all(|(_, body)| body.is_empty()) {
                let line = sections.first().map_or(1, |(heading, _)| heading.number);
                self.report_undefined(path, line, heading);
            }
        }
    }

    fn validate_state(&mut self) {
        if self.source("STATE.md").is_none() {
            return;
        }
        let mut wanted = vec![("Status", self.state.status.clone())];
        if self.order.is_full() {
            wanted.push(("Active objective", self.state.objective.clone()));
            wanted.push(("Next valid action", self.state.next_action.clone()));
        }
        for (heading, field) in wanted {
            if field.as_ref().is_none_or(|field| field.text.is_empty()) {
                self.report_undefined("STATE.md", field.map_or(1, |field| field.line), heading);
            }
        }
    }

    fn report_undefined(&mut self, path: &str, line: usize, heading: &str) {
        let blocks = self.order.is_full() && self.order.need(path) == Some(Need::Required);
        let name = heading.to_lowercase();
        let name = if path == "STATE.md" { name.replace(' ', "_") } else { name };
        let message = format!("{path} does not define its {name}.");
        let fix = format!("Write it under the heading `## {heading}`.");
        let need = if blocks { Need::Required } else { Need::Recommended };
        self.raise(need, Problem::new(path, line, message, fix));
    }

    pub(super) fn validate_snapshot(&mut self) {
        let Some(source) = self.source("SNAPSHOT.md") else { return };
        let document = Document::parse(&source.text);
        let mut times = fields::TIME.iter().filter_map(|key| document.field(&[key]));
        let now = self.options.now;
        let (line, fault) = match times.find(|time| time.value().is_some()) {
            None => (1, "has no timestamp".into()),
            Some(time) => (
                time.line,
                match dates::parse(&time.text).map(|then| now.duration_since(then)) {
                    Err(cause) => {
                        format!("has the timestamp {}, which {cause}", excerpt(&time.text))
                    }
                    Ok(age) if age > MAX_SNAPSHOT_AGE => {
                        self.is_stale = true;
                        format!(
                            "is stale: it is {} days old, and the limit is 7",
                            age.as_hours() / 24
                        )
                    }
                    Ok(age) if age < -CLOCK_TOLERANCE => "has a timestamp in the future".into(),
                    Ok(age) => {
                        return self.note(format!("Snapshot age: {} h", age.as_hours().max(0)));
                    }
                },
            ),
        };
        let fix =
            format!("Check that it still holds, then set its timestamp to {}.", now.strftime("%F"));
        self.warn(Problem::new("SNAPSHOT.md", line, format!("SNAPSHOT.md {fault}."), fix));
    }

    fn has_bootstrap(&self) -> bool {
        self.source("BOOTSTRAP.md").is_some()
    }

    pub(super) fn find_placeholders(&mut self, source: &Source) {
        const MAX_NAMED: usize = 5;
        if !source.text.contains("{{") {
            return;
        }
        let document = Document::parse(&source.text);
        let found = (document.lines.iter())
            .flat_map(|line| placeholders(line.text).map(|name| (line.number, name)));
        // `{{PLACEHOLDER}}` is how instructions refer to placeholders in general. It is not meant to be filled in.
        let found = found.filter(|(_, name)| *name != "PLACEHOLDER");
        let found = found.unique_by(|(_, name)| *name).collect_vec();
        let Some((line, _)) = found.first() else { return };
        let mut names = found.iter().take(MAX_NAMED).map(|(_, name)| name).join(", ");
        if found.len() > MAX_NAMED {
            names += &format!(" and {} more", found.len() - MAX_NAMED);
        }
        let message = format!("{} has unfilled placeholders: {names}.", source.path);
        let fix = if self.has_bootstrap() {
            "Follow BOOTSTRAP.md, and replace each with its value."
        } else {
            "Replace each with its value."
        };
        self.warn(Problem::new(&source.path, *line, message, fix));
    }
}
