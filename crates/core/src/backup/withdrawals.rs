//! The kinds of entry that withdraw a permission. Restoring a backup must not undo these.

use baton_log::{Entry, Id};
use rusqlite::Connection;
use serde_json::Value;

use crate::sql::Sql;
use crate::{Result, constraint};

pub struct Withdrawal {
    pub kind: &'static str,
    /// If set, the withdrawal supersedes the backup's entries of that kind with the same subject.
    /// Otherwise both stay current, and readers apply the stricter one.
    pub replaces: Option<&'static str>,
    /// Whether an entry of this kind, with the given subject and body, withdraws a permission.
    narrows: Narrows,
}

type Narrows = fn(&Connection, Id, &Value) -> Result<bool>;

const ALWAYS: Narrows = |_, _, _| Ok(true);
const RULE_IN_FORCE: Narrows = |db, rule, _| constraint::is_in_force(db, rule);

static WITHDRAWALS: [Withdrawal; 13] = [
    Withdrawal::beside("agent/1", ALWAYS),
    Withdrawal::beside("key-revoked/1", ALWAYS),
    Withdrawal::beside("handoff-revoked/1", ALWAYS),
    Withdrawal::beside("handoff-accepted/1", ALWAYS),
    Withdrawal::beside("approval-use/1", ALWAYS),
    Withdrawal::beside("sharing/1", ALWAYS),
    Withdrawal::beside("constraint/1", RULE_IN_FORCE),
    Withdrawal::beside("constraint-status/1", RULE_IN_FORCE),
    Withdrawal::beside("fact-mark/1", |_, _, body| Ok(body["mark"]["pinned"] == true)),
    Withdrawal { kind: "boundary-revoked/1", replaces: Some("boundary/1"), narrows: ALWAYS },
    Withdrawal::replacing("approval-answer/1", |_, _, body| Ok(body["decision"] != "approve")),
    Withdrawal::replacing("release/1", |_, _, body| Ok(body["released"] == false)),
    // The review decisions that produced the two kinds above, so that the review queue agrees with
    // them.
    Withdrawal::replacing("review/1", |_, _, body| {
        let is_of_a_permission =
            matches!(body["matter"]["kind"].as_str(), Some("approval" | "quarantine"));
        Ok(is_of_a_permission && body["action"] != "approve")
    }),
];

impl Withdrawal {
    const fn beside(kind: &'static str, narrows: Narrows) -> Self {
        Self { kind, replaces: None, narrows }
    }

    const fn replacing(kind: &'static str, narrows: Narrows) -> Self {
        Self { kind, replaces: Some(kind), narrows }
    }
}

/// The current entries in a store that withdraw a permission.
pub fn standing(db: &Connection) -> Result<Vec<(&'static Withdrawal, Entry)>> {
    let mut found = Vec::new();
    for withdrawal in &WITHDRAWALS {
        for entry in heads_of_kind(db, withdrawal.kind)? {
            let body = entry.body.as_ref().and_then(|body| serde_json::from_str(&body.text).ok());
            if let Some(body) = body
                && (withdrawal.narrows)(db, entry.header.subject, &body)?
            {
                found.push((withdrawal, entry));
            }
        }
    }
    Ok(found)
}

pub fn heads_of_kind(db: &Connection, kind: &str) -> Result<Vec<Entry>> {
    let heads = db.column::<Id>("SELECT entry FROM heads WHERE kind = ?", [kind])?;
    let entries = heads.into_iter().filter_map(|id| baton_log::get(db, id).transpose());
    Ok(entries.collect::<Result<_, _>>()?)
}
