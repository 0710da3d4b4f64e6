//! Lets the person browse the facts, decisions and cases of every project. Entries are loaded in
//! batches, so a page's cost does not grow with the store.

use baton_api::experience::{Decided, RecordCase};
use baton_api::limits;
use baton_api::oversight::{BrowseMemory, InspectMemory, MemoryItem, MemoryItems, MemoryKind};
use baton_log::Id;
use baton_recall::tokens;
use jiff::Timestamp;

use super::fact::Fact;
use super::records::Version;
use super::span::Span;
use super::{CASES, FACTS_AND_DECISIONS, FactId};
use super::{case, decision, query};
use crate::kernel::boundary::Gate;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::record::{self, Record};
use crate::kernel::search::{self, Corpus, Ranking};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Call, Result, clock, ids, workspace};

const LISTED_TOKENS: usize = 60;
const BATCH: usize = 256;

pub fn browse(call: &Call, input: BrowseMemory) -> Result<MemoryItems> {
    let paging = Paging::<i64>::new(input.limit, input.cursor.as_deref())?;
    let as_of = clock::parse_optional("as_of", input.as_of.as_deref())?;
    let known_at = clock::parse_optional("known_at", input.known_at.as_deref())?;
    let instant = Span::instant(as_of.or(known_at).unwrap_or(call.now));
    let project = input.workspace_id.as_deref().map(|name| workspace::named(call, name, None));
    let project = project.transpose()?.map(|place| place.members);
    call.read_across(|gate| {
        let candidates = Candidates::new(gate, &input, project, known_at)?;
        let (mut items, mut after) = (Vec::new(), paging.after);
        loop {
            let batch = candidates.after(after)?;
            if batch.is_empty() {
                return Ok(MemoryItems { items, next_cursor: None });
            }
            for (position, id) in batch {
                let found = load(gate, id, known_at, |fact| fact.holds_during(instant))?;
                if let Some(item) = found.filter(|item| item.kind == input.kind) {
                    if items.len() == paging.rows {
                        let next_cursor = after.map(|position| position.to_string());
                        return Ok(MemoryItems { items, next_cursor });
                    }
                    items.push(abridged(item));
                }
                after = Some(position);
            }
        }
    })
}

pub fn inspect(call: &Call, input: InspectMemory) -> Result<MemoryItem> {
    let load = |id| call.read_across(|gate| load(gate, id, None, |_| true));
    let found = ids::any(&input.id).map_or(Ok(None), load)?;
    Ok(found.ok_or_else(|| FactId::unknown_text(&input.id))?)
}

/// The candidate entries for a listing, in display order. Each has a position that serves as the
/// paging cursor.
struct Candidates<'a> {
    gate: &'a Gate<'a>,
    kind: MemoryKind,
    corpora: Vec<&'static Corpus>,
    workspaces: Vec<Id>,
    known_at: Option<Timestamp>,
    hits: Option<Ranking>,
}

impl<'a> Candidates<'a> {
    fn new(
        gate: &'a Gate<'a>,
        input: &BrowseMemory,
        project: Option<Vec<Id>>,
        known_at: Option<Timestamp>,
    ) -> Result<Self> {
        let corpora = if input.kind == MemoryKind::Case {
            vec![&CASES]
        } else {
            FACTS_AND_DECISIONS.to_vec()
        };
        let workspaces = match project {
            Some(members) => members,
            None => {
                gate.db.column("SELECT subject FROM view_workspaces UNION SELECT ?", [Id::NONE])?
            }
        };
        let rank = |query: &str| -> Result<_> {
            limits::QUERY.check(query.len())?;
            search::rank(gate.db, gate.call, &corpora, &workspaces, query)
        };
        let query = input.query.as_deref().filter(|query| !query.trim().is_empty());
        let hits = query.map(rank).transpose()?;
        Ok(Self { gate, kind: input.kind, corpora, workspaces, known_at, hits })
    }

    fn after(&self, position: Option<i64>) -> Result<Vec<(i64, Id)>> {
        // A cheap filter that avoids loading entries which cannot be decisions when those are
        // wanted, or which are newer than `known_at`.
        const MAY_FIT: &str = "(?1 OR text GLOB 'decision chose*')
            AND (?2 IS NULL OR NOT EXISTS (SELECT 1 FROM view_facts f LEFT JOIN misdated USING (entry)
                WHERE f.entry = t.entry AND coalesce(believed, time) > ?2))";
        let any_kind = self.kind != MemoryKind::Decision;
        let known = self.known_at.map(Timestamp::as_millisecond);
        let db = self.gate.db;
        let Some(hits) = &self.hits else {
            let sql = format!(
                "SELECT number, entry FROM search_texts t WHERE number < ?3 AND corpus IN (SELECT value FROM json_each(?4))
                 AND workspace IN (SELECT unhex(value) FROM json_each(?5)) AND {MAY_FIT} ORDER BY number DESC LIMIT ?6"
            );
            let (before, within) = (position.unwrap_or(i64::MAX), IdList(&self.workspaces));
            let corpora =
                serde_json::to_string(&Vec::from_iter(self.corpora.iter().map(|it| it.name)))?;
            return db.rows(&sql, (any_kind, known, before, corpora, within, BATCH));
        };
        let sql = format!("SELECT number FROM search_texts t WHERE entry = ?3 AND {MAY_FIT}");
        let unseen = (0..)
            .zip(hits.clone().map(|ranked| ranked.entry))
            .skip_while(|(rank, _)| position >= Some(*rank));
        let fitting = unseen.filter_map(|(rank, id)| {
            let fits = db.value::<i64>(&sql, (any_kind, known, id)).transpose()?;
            Some(fits.map(|_| (rank, id)))
        });
        fitting.take(BATCH).collect()
    }
}

fn load(
    gate: &Gate<'_>,
    id: Id,
    known_at: Option<Timestamp>,
    is_wanted: impl Fn(&Fact) -> bool,
) -> Result<Option<MemoryItem>> {
    let (db, call) = (gate.db, gate.call);
    let name = |workspace| workspace::name(db, gate.joins.representative(workspace));
    if let Some(stored) = record::load::<RecordCase>(db, id)? {
        let workspace = name(stored.header.workspace)?;
        let case = case::row(db, call, stored, None)?;
        let is_known = known_at.is_none_or(|known_at| case.created_at <= known_at);
        return Ok(is_known.then(|| MemoryItem {
            id: case.case_id.clone(),
            kind: MemoryKind::Case,
            title: case.task.clone(),
            text: case.outcome.clone(),
            agent: case.actor.clone(),
            workspace,
            stored_at: case.created_at,
            alternatives: Vec::new(),
            work_id: None,
            fact: None,
            case: Some(case),
        }));
    }

    let fact = Fact::load(db, FactId(id), known_at)?
        .map_or_else(|| decision::in_checkpoint(gate, id, known_at), |fact| Ok(Some(fact)))?;
    let Some(fact) = fact.filter(is_wanted) else { return Ok(None) };
    let (header, decided) = (fact.header.clone(), decision::decided(&fact.version));
    let Some(row) = query::rows(db, call, vec![fact], known_at)?.pop() else { return Ok(None) };
    let item = MemoryItem {
        id: row.fact_id.clone(),
        kind: MemoryKind::Decision,
        title: String::new(),
        text: String::new(),
        agent: row.actor.clone(),
        workspace: name(header.workspace)?,
        stored_at: row.stored_at,
        alternatives: Vec::new(),
        work_id: None,
        fact: None,
        case: None,
    };
    Ok(Some(match decided {
        Some(Decided { action, rationale, alternatives, .. }) => {
            MemoryItem { title: action, text: rationale, alternatives, ..item }
        }
        None if header.kind != Version::KIND => {
            // A checkpoint's decisions are one per line. Split into a title and a reason only if
            // there is a single decision.
            let alone = row.value.split_once("; because: ").filter(|_| !row.value.contains('\n'));
            let (title, text) = alone.unwrap_or((&row.value, ""));
            MemoryItem {
                title: title.to_owned(),
                text: text.to_owned(),
                work_id: Some(WorkId(header.subject).show()),
                ..item
            }
        }
        None => MemoryItem {
            kind: MemoryKind::Fact,
            title: format!("{} · {}", row.entity, row.key),
            text: row.value.clone(),
            fact: Some(row),
            ..item
        },
    }))
}

fn abridged(mut item: MemoryItem) -> MemoryItem {
    let value = item.fact.as_mut().map(|fact| &mut fact.value);
    for text in [&mut item.title, &mut item.text].into_iter().chain(value) {
        *text = tokens::clip(text, LISTED_TOKENS).into_owned();
    }
    item
}
