//! The kinds of record that the `search` operation covers. To add a kind, declare a corpus in its
//! subject, and give it a row here and a `HitKind`.

use baton_api::boundary::Permission;
use baton_api::memory::QueryFacts;
use baton_api::search::{Hit, HitKind};
use baton_api::work::ListWork;
use baton_log::Id;

use super::{Searcher, conversations, excerpt};
use crate::kernel::agent::{self, Caller};
use crate::kernel::boundary::{Ownership, WorkId};
use crate::kernel::ids::TypedId;
use crate::kernel::search::Corpus;
use crate::kernel::{Result, sql};
use crate::subjects::work::checkpoint::LoadedCheckpoint;
use crate::subjects::work::{self, CheckpointId, searching, survey};
use crate::subjects::{conversation, memory};

pub struct Source {
    pub corpus: &'static Corpus,
    /// Whether the caller's grant covers this kind of record at all.
    pub is_granted: fn(&Caller) -> bool,
    /// The workspaces whose texts are searched.
    pub workspaces: fn(&Searcher<'_>) -> Result<Vec<Id>>,
    /// Whether the texts with this workspace and owner take part in the ranking.
    pub may_search: fn(&Searcher<'_>, Id, Id) -> bool,
    /// Loads a record as a search result, checking the caller's permission. `None` if it is no
    /// longer current, or may not be read.
    pub hit: fn(&Searcher<'_>, Id) -> Result<Option<Hit>>,
}

pub static ALL: [&Source; 5] = [&WORK, &CONVERSATIONS, &CHECKPOINT_DECISIONS, &FACTS, &CASES];
/// The sources whose hits lead to something that an agent could resume.
pub static OF_TASKS: [&Source; 3] = [&WORK, &CONVERSATIONS, &CHECKPOINT_DECISIONS];

static WORK: Source = Source {
    corpus: &searching::WORK,
    is_granted: Caller::may_call::<ListWork>,
    workspaces: |searcher| Ok(searcher.workspaces.clone()),
    may_search: |searcher, workspace, owner| {
        let mut granted = searcher.gate.granted();
        is_shared(searcher, workspace, owner)
            || granted.any(|(_, it)| agent::id(&it.source) == owner)
    },
    hit: work_item,
};

static CONVERSATIONS: Source = Source {
    corpus: &conversation::CONVERSATIONS,
    is_granted: Caller::may_call::<ListWork>,
    workspaces: |searcher| conversation::indexed_under(searcher.gate.db, searcher.gate.call),
    may_search: |searcher, _, owner| is_shared(searcher, searcher.gate.call.place.id, owner),
    hit: conversations::hit,
};

static CHECKPOINT_DECISIONS: Source = Source {
    corpus: &searching::DECISIONS,
    hit: |searcher, id| {
        let work_id = work::work_of(searcher.gate.db, CheckpointId(id))?.map(|work| work.show());
        Ok(memory::hits::of_fact(searcher.gate, id)?.map(|hit| Hit { work_id, ..hit }))
    },
    ..WORK
};

static FACTS: Source = Source {
    corpus: &memory::FACTS,
    is_granted: Caller::may_call::<QueryFacts>,
    workspaces: |searcher| Ok(searcher.gate.call.place.scope()),
    may_search: |searcher, _, owner| searcher.gate.call.caller.owns(owner),
    hit: |searcher, id| memory::hits::of_fact(searcher.gate, id),
};

static CASES: Source = Source {
    corpus: &memory::CASES,
    hit: |searcher, id| memory::hits::of_case(searcher.gate, id),
    ..FACTS
};

/// Whether the caller may read what `owner` does in a workspace, in general, rather than only
/// single items that were shared.
fn is_shared(searcher: &Searcher<'_>, workspace: Id, owner: Id) -> bool {
    let any_work = Ownership { work: WorkId::default(), workspace, owner };
    searcher.gate.allows(any_work, owner, Permission::Read)
}

fn work_item(searcher: &Searcher<'_>, id: Id) -> Result<Option<Hit>> {
    let gate = searcher.gate;
    let Some(item) = survey::item(gate.db, WorkId(id))? else { return Ok(None) };
    if !item.is_readable(gate) || !searching::is_searchable(gate, &item)? {
        return Ok(None);
    }
    let lead = item.lead();
    let Some(loaded) = LoadedCheckpoint::load(gate, lead.ownership, lead.id)? else {
        return Ok(None);
    };
    let (notes, lines) = (loaded.notes(), searching::searched_lines(loaded.notes()));
    let title = lines.first().cloned().unwrap_or_default();
    let (id, at) = (WorkId(id).show(), sql::time(lead.unix_ms));
    Ok(Some(Hit {
        state: Some(if item.is_archived() {
            "archived".to_owned()
        } else {
            lead.status.to_string()
        }),
        excerpt: excerpt::best(searcher.query, &title, lines.iter().map(String::as_str)),
        file: searcher.named_file(&notes.files_touched),
        ..Hit::new(HitKind::Work, id, loaded.author.clone(), at, title)
    }))
}
