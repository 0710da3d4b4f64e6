//! The person's search over every project at once, which the window's palette uses.

use baton_api::ago;
use baton_api::search::{FoundEverywhere, Hit, HitKind, ProjectHit, SearchEverywhere};
use baton_log::Id;
use itertools::Itertools;

use super::{DEFAULT_LIMIT, Searcher, TEXT_TOKENS, check_query, notes, path, shorten, sources};
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::{self, TypedId};
use crate::kernel::{Call, Result, search, workspace};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::init::memory_files;
use crate::subjects::{memory, work};

/// Lines of memory files are ranked within their own project only, so a few of them follow the other hits.
const MOST_NOTES: usize = 3;

pub fn find(call: &Call, input: SearchEverywhere) -> Result<FoundEverywhere> {
    let query = input.query.as_str();
    check_query(query)?;
    let limit = memory::at_most("limit", input.limit, DEFAULT_LIMIT)?;
    let sessions = Sources::current(call);
    conversation::refresh(call, &sessions, conversation::known_checkouts(call)?)?;
    search::catch_up(call)?;
    let notes = notes_in_every_project(call, query)?;

    let mut hits: Vec<ProjectHit> = call.read_across(|gate| {
        let path = path::looks_like_file(query.trim()).then(|| query.trim().replace('\\', "/"));
        let searcher = Searcher {
            path,
            is_everywhere: true,
            ..Searcher::new(gate, &sessions, query, Vec::new())
        };
        let with_project = |(hit, _)| {
            Ok(ProjectHit { project: project_of(&searcher, &hit)?, workspace_id: None, hit })
        };
        searcher.run(&sources::ALL, limit)?.hits.into_iter().map(with_project).collect()
    })?;
    hits.extend(notes);
    for ProjectHit { hit, .. } in &mut hits {
        hit.age = ago(hit.at, call.now);
        shorten(hit, 2 * TEXT_TOKENS);
    }
    Ok(FoundEverywhere { hits })
}

fn notes_in_every_project(call: &Call, query: &str) -> Result<Vec<ProjectHit>> {
    let mut hits = Vec::new();
    for project in call.read(workspace::list)? {
        let there = call.clone().at(workspace::named(call, &project.workspace_id, None)?);
        // A project whose files cannot be read must not stop the search of the others.
        let found = memory_files::search(&there, query, MOST_NOTES).unwrap_or_default();
        hits.extend(found.into_iter().filter(|it| it.has_every_word).map(|found| ProjectHit {
            hit: notes::hit(found).0,
            project: project.name.clone(),
            workspace_id: Some(project.workspace_id.clone()),
        }));
    }
    Ok(hits.into_iter().k_largest_by_key(MOST_NOTES, |it| it.hit.at).collect())
}

fn project_of(searcher: &Searcher<'_>, hit: &Hit) -> Result<String> {
    let (db, joins) = (searcher.gate.db, &searcher.gate.joins);
    let of_work = |id: &str| work::ownership(db, WorkId::parse(id)?).map(|it| it.workspace);
    let workspace = match (hit.kind, &hit.work_id) {
        (HitKind::Conversation, _) => {
            let id = ConversationId::parse(&hit.id)?;
            let found = conversation::require(db, searcher.sessions, id)?;
            return conversation::project_name(db, joins, &found);
        }
        (HitKind::Work, _) => of_work(&hit.id)?,
        (_, Some(work)) => of_work(work)?,
        (_, None) => {
            let header = ids::any(&hit.id).map_or(Ok(None), |id| baton_log::header(db, id))?;
            header.map_or(Id::NONE, |header| header.workspace)
        }
    };
    workspace::name(db, joins.representative(workspace))
}
