//! `read_context`: reading the records that another agent has shared under a boundary (an expiring
//! right to read them), either their current versions or a feed of their changes.

use baton_api::boundary::{Boundary, Context, ListedBoundary, Mode, ReadContext, SharedItem};
use baton_api::{Error, Json};
use baton_log::{Header, Id};
use baton_recall::tokens;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::flows::checkpoints;
use crate::kernel::boundary;
use crate::kernel::boundary::BoundaryId;
use crate::kernel::boundary::{Gate, Projection};
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, agent, ids, record};
use crate::subjects::memory::FactId;
use crate::subjects::work::CheckpointId;
use crate::subjects::{approval, memory, session};

/// A page ends at this size whatever the token budget, so that a feed of large session states uses
/// little memory.
const PAGE_BYTES: usize = 8 << 20;

pub fn read(call: &Call, input: ReadContext) -> Result<Context> {
    let budget = Budget::new(input.token_budget)?;
    let Some(boundary_id) = input.boundary_id else { return list(call, budget) };
    let id = BoundaryId::parse(&boundary_id)?;
    let paging = Paging::<i64>::new(None, input.cursor.as_deref())?;

    call.read_across(|gate| {
        let stored = boundary::load_as_party(gate.db, call, id)?;
        boundary::check_live(gate.db, &stored, call.now)?;
        let (boundary, gate) = (&stored.record, gate.only_under(id));
        let after = paging.after.unwrap_or(0);
        let is_feed = boundary.mode == Mode::StateRelay;
        let entries = entries(gate, boundary, is_feed.then_some(id.0), after)?;

        let (mut items, mut bytes, mut taken) = (Vec::new(), 0, 0);
        for (arrival, entry) in entries.iter().take(paging.rows) {
            if bytes > PAGE_BYTES {
                break;
            }
            taken += 1;
            if let Some(item) = item(gate, *entry, Projection::Under(boundary))? {
                bytes += item.content.get().len();
                items.push((*arrival, item));
            }
        }
        let page = &entries[..taken];
        let found = items.len();
        let terms = ListedBoundary { boundary_id: id.show(), boundary: boundary.clone() };
        let items = budget.less(tokens::estimate(&serde_json::to_string(&terms)?)).fit(
            items,
            |(_, item), length| {
                let text = item.content.get();
                let whole = serde_json::from_str(text).unwrap_or_else(|_| text.to_owned());
                let clipped = Value::from(tokens::clip(&whole, length));
                (item.content, item.clipped) = (clipped.into(), Some(true));
            },
        )?;
        // An empty page would return the same cursor, and a client that follows cursors would loop
        // for ever.
        if found > 0 && items.is_empty() {
            let cause = "`token_budget` has no room for the boundary and its next item.";
            return Err(Error::invalid(cause, "Give 500 or more, or leave it out.").into());
        }
        let left_out = entries.len() - page.len() + found - items.len();
        // Move the cursor past entries that produced no item too, such as erased entries.
        let last = if items.len() == found {
            page.last().map(|(arrival, _)| *arrival)
        } else {
            items.last().map(|(arrival, _)| *arrival)
        };

        let action = boundary
            .scope
            .approval_id
            .as_ref()
            .map(|id| approval::approved(gate.db, call, id))
            .transpose()?;
        gate.audit_read(
            id,
            items.iter().map(|(_, item)| item.record_id.clone()).chain([terms.boundary_id.clone()]),
        );
        Ok(Context {
            boundaries: vec![terms],
            items: items.into_iter().map(|(_, item)| item).collect(),
            approved_action: action
                .map(|approved| Projection::Whole.screen().text("", &approved.action)),
            left_out,
            next_cursor: (is_feed || left_out > 0).then(|| last.unwrap_or(after).to_string()),
        })
    })
}

/// Lists the rights to other agents' work (boundaries) that are still in force and that the caller
/// gave or received. The person sees all.
fn list(call: &Call, budget: Budget) -> Result<Context> {
    let boundaries = call.read(|db| {
        let sql = "SELECT entry FROM view_boundaries JOIN heads USING (subject, entry)
                   WHERE standing = 0 AND expires > ?1 AND (?2 OR ?3 IN (target, source)) ORDER BY expires DESC";
        let mut boundaries = Vec::new();
        for id in db.column::<BoundaryId>(sql, (call.now.as_millisecond(), call.caller.is_person(), call.caller.id))? {
            let live = record::load(db, id)?.filter(|stored| boundary::check_live(db, stored, call.now).is_ok());
            boundaries.extend(live.map(|stored| ListedBoundary { boundary_id: id.show(), boundary: stored.record }));
        }
        Ok(boundaries)
    })?;
    let count = boundaries.len();
    let boundaries = budget.fit(boundaries, |_, _| {})?;
    Ok(Context {
        left_out: count - boundaries.len(),
        boundaries,
        items: Vec::new(),
        approved_action: None,
        next_cursor: None,
    })
}

/// Does a trial read of what a new boundary shares, and returns a notice that tells the sender
/// which secrets and fields the other agent will not receive.
pub fn trial_read(gate: &Gate<'_>, boundary: &Boundary) -> Result<Option<String>> {
    let mut screen = Projection::Under(boundary).screen();
    for (_, entry) in entries(gate, boundary, None, 0)? {
        if let Some(item) = item(gate, entry, Projection::Own)? {
            screen.json(&item.content)?;
        }
    }
    Ok(screen.notice())
}

/// The log entries that are shared under this boundary and that arrived after the cursor `after`,
/// in order of arrival.
///
/// Normally these are only the current versions. If `feed` gives the boundary's id, they are the
/// versions that were current when the boundary was created, and every later version.
fn entries(
    gate: &Gate<'_>,
    boundary: &Boundary,
    feed: Option<Id>,
    after: i64,
) -> Result<Vec<(i64, Id)>> {
    let (db, scope) = (gate.db, &boundary.scope);
    let facts = scope.fact_ids.iter().filter_map(|id| ids::any(id)).collect_vec();
    let mut subjects = scope.work_ids.iter().filter_map(|id| ids::any(id)).collect_vec();
    for name in &scope.session_ids {
        subjects.extend(session::named(db, name, Some(&boundary.source))?);
    }
    if feed.is_some() {
        subjects.extend(db.column::<Id>(
            "SELECT subject FROM entries WHERE entry IN (SELECT unhex(value) FROM json_each(?))",
            [IdList(&facts)],
        )?);
    }
    let sql = "SELECT arrival, entry FROM entries WHERE arrival > ?4 AND (
                   entry IN (SELECT unhex(value) FROM json_each(?2))
                   OR subject IN (SELECT unhex(value) FROM json_each(?1)) AND NOT EXISTS (
                       SELECT 1 FROM parents JOIN entries later ON later.entry = child WHERE parent = entries.entry
                       AND coalesce(later.arrival < (SELECT arrival FROM entries made WHERE made.entry = ?3), true)))
               ORDER BY arrival";
    db.rows(sql, (IdList(&subjects), IdList(&facts), feed, after))
}

fn item(gate: &Gate<'_>, id: Id, projection: Projection<'_>) -> Result<Option<SharedItem>> {
    let Some(header) = baton_log::header(gate.db, id)? else { return Ok(None) };
    gate.call.caller.permit_entry(&gate.joins.members(header.workspace))?;
    let Some((kind, record_id, content)) = content(gate, id, &header, projection)? else {
        return Ok(None);
    };
    let sql = "SELECT count(*) FROM entries WHERE subject = ?1 AND arrival <= (SELECT arrival FROM entries WHERE entry = ?2)";
    let position: u64 = gate.db.value(sql, [header.subject, id])?.unwrap_or(1);
    Ok(Some(SharedItem {
        record_id,
        kind: kind.to_owned(),
        // A work item's first entry creates the item and is not a checkpoint, so it is not counted.
        version: position - u64::from(kind == "checkpoint"),
        agent: agent::name(gate.db, header.agent)?,
        at: header.time(),
        signer: header.writer.fingerprint(),
        content,
        clipped: None,
    }))
}

fn content(
    gate: &Gate<'_>,
    id: Id,
    header: &Header,
    projection: Projection<'_>,
) -> Result<Option<(&'static str, String, Json)>> {
    let mut screen = projection.screen();
    let is_own = matches!(projection, Projection::Own);
    if let Some(checkpoint) = checkpoints::shared(gate, CheckpointId(id))? {
        // Omit empty lists, so that the reader does not mistake a withheld field for an empty one.
        let Value::Object(mut fields) = serde_json::to_value(&checkpoint.notes)? else {
            return Ok(None);
        };
        fields.retain(|_, value| *value != json!([]));
        fields.extend([
            ("work_id".to_owned(), checkpoint.work_id.into()),
            ("supersedes".to_owned(), checkpoint.supersedes.into()),
        ]);
        return Ok(Some(("checkpoint", checkpoint.checkpoint_id, Json::of(&fields)?)));
    }
    if let Some((name, state)) = session::version_state(gate.db, gate.call, id)? {
        return Ok(Some(("session", name, if is_own { state } else { projection.state(&state)? })));
    }
    let Some((key, mut content)) = memory::shared(gate.db, id, header)? else { return Ok(None) };
    if let Some(Value::String(value)) = content.get_mut("value").filter(|_| !is_own) {
        *value = screen.text(&key, value);
    }
    let content = Json::from(content);
    Ok(Some(("fact", FactId(id).show(), if is_own { content } else { screen.json(&content)? })))
}
