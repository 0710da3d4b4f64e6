//! Prepares facts for another agent. Every agent in a workspace may read its facts, but secrets in
//! them are masked for all except the author.

use baton_api::{join_notices, memory};
use baton_log::{Header, Id};
use itertools::Itertools;
use rusqlite::Connection;
use serde_json::{Value, json};

use super::FactId;
use super::fact::Fact;
use super::records::Ruling;
use super::standing::PRESENT;
use super::{decision, query};
use crate::kernel::boundary::Screen;
use crate::kernel::ids::TypedId;
use crate::kernel::record::Record;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result};

/// The most facts that a handoff carries. The oldest are taken first.
const MOST_HANDED_OVER: usize = 200;

pub fn screen_row(row: &mut memory::Fact, screen: &mut Screen<'_>) {
    row.value = screen.text(&row.key, &row.value);
    for text in [&mut row.entity, &mut row.key]
        .into_iter()
        .chain(&mut row.source_receipt)
        .chain(&mut row.reason)
    {
        *text = screen.text("", text);
    }
}

/// A notice for the author of a new record: which secrets will be masked for other agents, and
/// whether the record was saved as global.
pub fn notice_to_author(call: &Call, text: &str) -> Option<String> {
    let mut screen = Screen::default();
    screen.text("", text);
    join_notices([screen.notice(), call.place.global_notice()])
}

/// Checks that the caller can read a fact, and returns the fact's id in canonical form.
pub fn require_shareable(db: &Connection, call: &Call, fact_id: &str) -> Result<String> {
    Ok(Fact::require(db, call, fact_id)?.id.show())
}

/// A fact's key and its content as JSON, for an agent that reads the fact because it was shared.
/// For a deletion or a choice between versions, the content lists the versions that were dropped.
pub fn shared(db: &Connection, id: Id, header: &Header) -> Result<Option<(String, Value)>> {
    let replaces = header.parent_ids().map(|id| FactId(id).show()).collect_vec();
    if header.kind == Ruling::KIND {
        return Ok(Some((String::new(), json!({ "retires": replaces }))));
    }
    let fact = Fact::load(db, FactId(id), None)?
        .filter(|fact| !(fact.deleted || fact.proposed || fact.undone));
    Ok(fact.map(|Fact { version, superseded_by, .. }| {
        let superseded_by = superseded_by.map(|id| id.show());
        let content = json!({
            "entity": version.entity, "key": version.key, "value": version.value, "supersedes": replaces, "superseded_by": superseded_by,
        });
        (version.key, content)
    }))
}

/// The facts that a handoff carries: those in `named`, those whose entity is the session's name,
/// and the session's decisions. Private and deleted facts are left out.
pub fn to_hand_over(
    db: &Connection,
    call: &Call,
    session: &str,
    named: impl Iterator<Item = FactId>,
) -> Result<Vec<memory::Fact>> {
    let sql = format!(
        "{} SELECT entry FROM standings WHERE workspace IN (SELECT unhex(value) FROM json_each(?1)) AND owner = ?2
         AND (entry IN (SELECT unhex(value) FROM json_each(?3)) OR entity IN (?4, ?5) AND may_hold) ORDER BY time LIMIT ?6", *PRESENT
    );
    let named = named.collect_vec();
    let params = (
        IdList(&call.place.scope()),
        Id::NONE,
        IdList(&named),
        session,
        decision::entity(session),
        MOST_HANDED_OVER,
    );
    let facts =
        db.column(&sql, params)?.into_iter().filter_map(|id| Fact::load(db, id, None).transpose());
    query::rows(
        db,
        call,
        facts.filter_ok(|fact| !(fact.deleted || fact.proposed || fact.undone)).try_collect()?,
        None,
    )
}
