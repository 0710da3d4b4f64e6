//! Describes log entries in words that the person knows, for counting them and for showing those that are held for
//! review.

use baton_api::printable;
use baton_api::sync::Tally;
use baton_log::{Entry, Header, Id};
use itertools::Itertools;
use rusqlite::Connection;
use serde_json::Value;

use crate::kernel::erasure::Erasure;
use crate::kernel::review::shown;
use crate::kernel::{Result, record, workspace};

/// Each kind of entry, what to call it, and the fields of its body that say the most, as JSON pointers.
const WORDS: &[(&str, &str, &[&str])] = &[
    (
        "agent/1",
        "A change to an agent's grant",
        &["/name", "/workspaces", "/roams", "/withheld", "/revoked"],
    ),
    ("approval/1", "A request for approval", &["/action", "/summary"]),
    ("approval-answer/1", "An answer to a request for approval", &["/decision", "/notes"]),
    ("approval-use/1", "The use of an approval", &[]),
    ("artefact/1", "An artefact", &["/file_name", "/mime_type", "/size", "/tool_origin"]),
    ("boundary/1", "Access for another agent", &["/source", "/target", "/permissions", "/purpose"]),
    ("boundary-revoked/1", "The end of an agent's access", &[]),
    ("carry/1", "A choice to carry traces and snapshots", &["/on"]),
    ("case/1", "A case", &["/task", "/action", "/outcome"]),
    (
        "checkpoint/1",
        "A checkpoint",
        &["/notes/objective", "/notes/next_action", "/notes/summary", "/notes/constraints"],
    ),
    ("constraint/1", "A rule", &["/assertion", "/severity"]),
    ("constraint-status/1", "A change to a rule's status", &["/status"]),
    ("erase/1", "An erasure", &["/entries", "/subjects"]),
    ("fact/1", "A fact", &["/entity", "/key", "/value"]),
    ("fact-annulment/1", "The undoing of a change to memory", &[]),
    ("fact-mark/1", "A fact's pin, horizon or re-verification", &["/mark"]),
    ("fact-ruling/1", "The deletion of a fact, or a choice among its versions", &[]),
    ("handoff/1", "A handoff", &[]),
    ("handoff-accepted/1", "The acceptance of a handoff", &["/session_id"]),
    ("handoff-revoked/1", "The revocation of a handoff", &[]),
    ("key/1", "A new key for an agent", &["/agent", "/label"]),
    ("key-revoked/1", "The revocation of an agent's key", &[]),
    ("observation/1", "A note of changed files", &["/branch", "/files"]),
    ("origin/1", "A note of an import", &[]),
    ("parcel/1", "Traces or a snapshot of work", &[]),
    ("release/1", "A decision on a quarantined file", &["/released"]),
    ("review/1", "A decision in review", &["/queued/kind", "/action"]),
    ("roster/1", "A change to the paired devices", &["/admit/name", "/rename/name"]),
    ("session/1", "A saved session", &["/session_id", "/deleted", "/state"]),
    ("sharing/1", "A change to default sharing", &["/agent", "/enabled"]),
    ("withheld/1", "A note of entries that came without their text", &[]),
    ("work/1", "The start of a work item", &[]),
    ("work-archive/1", "The archiving of a work item", &[]),
    ("workspace/1", "A project", &["/name", "/remotes"]),
    ("workspace-link/1", "A link between two projects", &["/joined"]),
];

/// Adds an entry to the count for its kind.
pub fn count(db: &Connection, tally: &mut Tally, id: Id, header: &Header) -> Result<()> {
    *match header.kind.as_str() {
        "checkpoint/1" => &mut tally.checkpoints,
        "fact/1" => &mut tally.facts,
        "constraint/1" | "constraint-status/1" => &mut tally.rules,
        // Automatic erasures of expired records are routine, so they count as "other". Only those that the person asked
        // for count as erasures.
        "erase/1" if record::load::<Erasure>(db, id)?.is_some_and(|it| it.record.with_copies) => {
            &mut tally.erasures
        }
        "artefact/1" => &mut tally.artefacts,
        "handoff/1" => &mut tally.handoffs,
        _ => &mut tally.other,
    } += 1;
    Ok(())
}

/// Says what an entry is, and then gives its main fields, one to a line.
pub fn describe(db: &Connection, entry: &Entry) -> Result<String> {
    let Header { kind, workspace, .. } = &entry.header;
    let (mut heading, fields) = match WORDS.iter().find(|(name, ..)| name == kind) {
        Some((_, noun, fields)) => (noun.to_string(), *fields),
        None => (format!("A record of the kind {kind}"), &[][..]),
    };
    if let Some(project) = workspace.some() {
        heading += &format!(" in {}", workspace::name(db, project)?);
    }
    let Some(body) = &entry.body else {
        return Ok(printable(&format!("{heading}, whose text was erased or kept local")));
    };
    let body: Value = serde_json::from_str(&body.text).unwrap_or_default();
    let line = |pointer: &&str| {
        let value = body.pointer(pointer).map(plain).filter(|value| !value.is_empty())?;
        Some(format!("{}: {value}", pointer.rsplit('/').next()?.replace('_', " ")))
    };
    let lines = [heading].into_iter().chain(fields.iter().filter_map(line));
    Ok(lines.map(|line| shown::statement(&line)).join("\n"))
}

/// A JSON value without JSON's punctuation.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(yes) => if *yes { "yes" } else { "no" }.to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| format!("{name} {}", plain(value))).join(", ")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_words_are_for_kinds_that_exist() {
        for (kind, ..) in WORDS {
            assert!(crate::SUBJECTS.kind(kind).is_some(), "{kind}");
        }
    }
}
