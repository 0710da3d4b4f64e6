//! The SNAPSHOT stage of INIT: updates SNAPSHOT.md, the last known good state, and saves a read-only copy in
//! `snapshots/`.

use std::cmp::Reverse;

use baton_guard::secrets;
use itertools::Itertools;
use jiff::Timestamp;

use super::fields::{self, State};
use super::files::{self, Source, Unusable};
use super::markdown::{Document, Kind};
use super::run::Run;
use super::{Problem, Status, block, content_hash, dates, templates, write};

const COPY_NAME: &str = "%Y-%m-%dT%H-%M-%S";

impl Run<'_> {
    /// Warns about secrets in the copies in `snapshots/`. Baton never rewrites those, so the person has to remove the
    /// secret.
    pub(super) fn validate_copies(&mut self) {
        let folder = files::resolve(&self.root, "snapshots").ok();
        let names = folder.and_then(|folder| files::list(&folder).ok()).unwrap_or_default();
        let copies = names.iter().filter(|name| name.ends_with(".md")).sorted();
        let copies =
            copies.filter_map(|name| Source::read(&self.root, &format!("snapshots/{name}")).ok());
        let mut holders = copies.filter(|copy| !secrets::find(&copy.text).is_empty());
        let Some(Source { path, .. }) = holders.next() else { return };
        let message = match holders.count() {
            0 => format!("{path} holds what looks like a secret."),
            more => format!("{path} holds what looks like a secret, as do {more} later copies."),
        };
        self.warn(Problem::new(
            &path,
            1,
            message,
            "Delete the copies that hold it, and rotate it.",
        ));
    }

    pub(super) fn snapshot(&mut self) {
        if !self.may_write() {
            return self.note("Skipped: this run writes nothing.");
        }
        if self.spares_tracked_files() {
            return self
                .note("Skipped: in a repository, only `baton init` refreshes the snapshot.");
        }
        if self.status() == Status::Blocked || self.state.is_blocked() {
            return self.note("Skipped: a blocked state must not replace the last good one.");
        }
        if self.source("STATE.md").is_none() && self.source("SNAPSHOT.md").is_some() {
            return self.note("Skipped: there is no usable STATE.md to take it from.");
        }
        let (fingerprint, latest) = (self.fingerprint(), self.latest_copies());
        let is_current = latest.iter().any(|copy| {
            // A copy that Baton did not write has no state hash. It counts as current if STATE.md agrees with
            // SNAPSHOT.md.
            let recorded = Document::parse(&copy.text).labelled("state hash");
            recorded.map_or(!self.has_drifted, |recorded| recorded.text == fingerprint)
        });
        let anchor = self.files.get("SNAPSHOT.md").cloned().unwrap_or(Err(Unusable::Missing));
        if is_current && !self.has_drifted && anchor.is_ok() {
            return self.note("Skipped: the state has not changed since the last copy.");
        }

        // Making the first copy must not renew a stale timestamp: nobody has confirmed that the old snapshot is still
        // true.
        let stays_old = latest.is_empty() && self.drift.is_empty() && self.is_stale;
        let now = (!stays_old).then(|| dates::format(self.state_time()));
        let (text, outcome) = match anchor {
            Ok(source) if !self.is_released(&source) => {
                let text = refreshed(&source.text, &self.state, now.as_deref());
                let outcome = write::replace(&self.root, &source, &text);
                (text, outcome)
            }
            Err(Unusable::Missing) => {
                let text = refreshed(templates::SNAPSHOT, &self.state, now.as_deref());
                let outcome = write::create(&self.root, "SNAPSHOT.md", &text);
                (text, outcome)
            }
            _ => return self.note("Skipped: SNAPSHOT.md is not in a state to be rewritten."),
        };
        if self.wrote("SNAPSHOT.md", outcome) {
            self.check_again();
            self.keep_copy(&text, &fingerprint);
        }
    }

    /// The time to give SNAPSHOT.md. A committed state is dated by its commit, so that every clone writes the same
    /// SNAPSHOT.md. The time never goes back.
    fn state_time(&self) -> Timestamp {
        let (now, file) = (self.options.now, self.root.join("STATE.md"));
        let committed_at = || {
            let (repository, state) = (self.repository()?, self.source("STATE.md")?);
            let bytes = repository.committed_bytes(std::slice::from_ref(&file))?.remove(&file)?;
            let committed = encoding_rs::UTF_8.decode(&bytes).0;
            let is_committed = block::without(&committed) == block::without(&state.text);
            is_committed.then(|| repository.last_commit_time(&file))?
        };
        let stated = self.source("SNAPSHOT.md").and_then(|snapshot| {
            dates::parse(&Document::parse(&snapshot.text).field(&["timestamp"])?.text).ok()
        });
        let stated = stated.filter(|time| *time <= now).unwrap_or_default();
        committed_at().map_or(now, |time| time.max(stated).min(now))
    }

    /// Checks SNAPSHOT.md again after it was rewritten, and replaces the warnings about its old contents.
    fn check_again(&mut self) {
        let drift = std::mem::take(&mut self.drift);
        let concerns_it = |one: &mut Problem| one.file == "SNAPSHOT.md" || drift.contains(one);
        let mut before = self.report.warnings.extract_if(.., concerns_it).collect_vec();
        self.names.push("SNAPSHOT.md".into());
        self.files.remove("SNAPSHOT.md");
        if let Some(source) = self.screen("SNAPSHOT.md") {
            self.reconcile_snapshot();
            self.validate_snapshot();
            self.find_placeholders(&source);
            if let Some(file) = self.report.loaded.iter_mut().find(|file| file.path == source.path)
            {
                file.text.clone_from(&source.text);
            }
        } else if let Err(cause) = self.files["SNAPSHOT.md"].clone() {
            self.warn(cause.problem("SNAPSHOT.md"));
        }
        before.retain(|old| self.report.warnings.iter().all(|new| new.message != old.message));
        self.report.mended = before;
    }

    /// A hash of STATE.md, the objective and the next action, which may come from other files. It ignores line endings,
    /// blank lines, the `Last updated:` line and Baton's own block.
    fn fingerprint(&self) -> String {
        let state = self.source("STATE.md");
        let document = Document::parse(state.as_ref().map_or("", |state| &state.text));
        let lines = document.lines.iter().filter(|line| line.kind != Kind::Footer);
        let derived = [&self.report.objective, &self.report.next_action];
        let mut parts =
            lines.map(|line| line.text).chain(derived.into_iter().flatten().map(String::as_str));
        content_hash(parts.join("\n").as_bytes())
    }

    /// The copies in `snapshots/` from the latest second that has any. Copies dated in the future are skipped, or a
    /// copy made under a wrong clock would hide all later ones.
    fn latest_copies(&self) -> Vec<Source> {
        let now = self.options.now.strftime(COPY_NAME).to_string();
        let folder = files::resolve(&self.root, "snapshots").ok();
        let names = folder.and_then(|folder| files::list(&folder).ok()).unwrap_or_default();
        let copies = names.iter().filter_map(|name| {
            let time = name.get(..now.len()).filter(|time| *time <= now.as_str())?;
            name.starts_with(|c: char| c.is_ascii_digit()).then_some((time, name))
        });
        let latest = copies.max_set_by_key(|(time, _)| *time).into_iter();
        let read = |(_, name)| Source::read(&self.root, &format!("snapshots/{name}")).ok();
        latest.filter_map(read).collect()
    }

    fn keep_copy(&mut self, snapshot: &str, fingerprint: &str) {
        let (now, status) = (self.options.now, self.status());
        let date = dates::format(now);
        let mut copy = format!(
            "---\ndate: {date}\nstatus: {status}\nstate_hash: {fingerprint}\n---\n\n{snapshot}"
        );
        if let Some(state) = self.source("STATE.md") {
            let mut state = state.text.clone();
            state.replace_range(block::find(&state).unwrap_or_default(), "");
            copy += &format!("\n---\n\n{state}");
        }
        // Mask secrets, because a person who later removes a secret from STATE.md would not think of these copies.
        let copy = secrets::mask(&copy).text.lines().join(write::line_ending(snapshot))
            + write::line_ending(snapshot);
        // Two clones may each make a copy in the same second, and git could not merge those under one name.
        let clone = self.repository().map(|_| {
            let identity = format!("{:?}{:?}{}", self.root, self.options.host.user, now);
            format!("-{}", &content_hash(identity.as_bytes())[..6])
        });
        let clone = clone.unwrap_or_default();
        for attempt in 1.. {
            let suffix = if attempt == 1 { String::new() } else { format!("-{attempt}") };
            let path = format!("snapshots/{}{clone}{suffix}.md", now.strftime(COPY_NAME));
            let outcome = write::create(&self.root, &path, &copy);
            if outcome != Ok(false) {
                self.wrote(&path, outcome.and_then(|_| write::make_read_only(&self.root, &path)));
                return;
            }
        }
    }
}

/// Returns the SNAPSHOT.md `text` with the fields that it shares with STATE.md updated, and everything else unchanged.
fn refreshed(text: &str, state: &State, now: Option<&str>) -> String {
    let document = Document::parse(text);
    let blockers = state.blockers.iter().map(|blocker| &blocker.text).join("; ");
    let values = [
        (&["timestamp"][..], now.map(String::from)),
        (&["last verified"], now.map(String::from)),
        (fields::STATUS, fields::value(&state.status)),
        (fields::OBJECTIVE, fields::value(&state.objective)),
        (fields::WORKSPACE, fields::value(&state.workspace)),
        (fields::NEXT_ACTION, fields::value(&state.next_action)),
        (fields::BLOCKERS, Some(if blockers.is_empty() { "none".into() } else { blockers })),
    ];
    let edits = values.into_iter().filter_map(|(keys, value)| {
        let value = secrets::mask(&value?).text.into_owned();
        let field = document.field(keys).filter(|field| field.text != value)?;
        let is_still_none = fields::means_none(&field.text) && fields::means_none(&value);
        (!is_still_none).then_some((field.span, value))
    });

    let end = write::line_ending(text);
    let mut updated = text.to_owned();
    let mut untouched = text.len();
    for (span, value) in edits.sorted_by_key(|(span, _)| Reverse(span.start)) {
        // Skip a field whose value contains a field that was just replaced, since the two edits would overlap.
        if span.end > untouched {
            continue;
        }
        untouched = span.start;
        let before = text[..span.start].rsplit(['\n', '\r']).next().unwrap_or_default();
        let value = match before.chars().next() {
            None => value,
            Some('#') => format!("{end}{value}"),
            Some('|') => format!(" {} ", value.replace('|', "/")),
            Some(_) if value.contains(": ") || value.contains(" #") => {
                format!(" |-{end}{}  {value}", &before[..before.len() - before.trim_start().len()])
            }
            Some(_) => format!(" {value}"),
        };
        updated.replace_range(span, &value);
    }
    match now.filter(|_| document.field(&["timestamp"]).is_none()) {
        None => updated,
        Some(now) => write::with_paragraph(&updated, &format!("Timestamp: {now}")),
    }
}
