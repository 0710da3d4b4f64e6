//! The `search` operation: a single search over work, conversations, facts, decisions, cases and a
//! workspace's memory files.
//!
//! All kinds are ranked together by `kernel::search`. Each kind is a row in [`sources::ALL`], which
//! says whose texts the caller may search and turns a ranked id into a hit.

mod conversations;
mod everywhere;
mod excerpt;
mod notes;
mod path;
mod sources;
mod task_query;

use baton_api::search::{FOR_MORE, Found, Hit, Search};
use baton_api::{Error, ago, join_notices, limits};
use baton_log::Id;
use baton_recall::tokens::clip;
use itertools::Itertools;

use self::sources::Source;
pub use self::task_query::{Score, TaskQuery};
use crate::flows::checkpoints::tasks;
use crate::kernel::boundary::Gate;
use crate::kernel::budget::Budget;
use crate::kernel::search::{self, Ranking, SearchScope};
use crate::kernel::{Call, Result, Subject};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::init::memory_files;
use crate::subjects::memory;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(find);
        router.on(everywhere::find);
    },
    ..Subject::EMPTY
};

const DEFAULT_LIMIT: usize = 10;
/// A search result only points to a record, so each of its texts is cut to this length.
const TEXT_TOKENS: usize = 80;

fn find(call: &Call, input: Search) -> Result<Found> {
    check_query(&input.query)?;
    let limit = memory::at_most("limit", input.limit, DEFAULT_LIMIT)?;
    let budget = Budget::new(input.token_budget)?;
    let sessions = Sources::current(call);
    let is_read =
        conversation::refresh(call, &sessions, Vec::from_iter(call.place.checkout.clone()))?;
    let is_indexed = search::catch_up(call)?;
    let call = &tasks::register_for_sharing(call)?;

    let notes = memory_files::search(call, &input.query, limit)?;

    call.read_across(|gate| {
        let searcher = Searcher::new(gate, &sessions, &input.query, call.place.members.clone());
        let mut matches = searcher.run(&sources::ALL, limit)?;
        notes::merge(&mut matches, notes, limit, searcher.path.is_some());
        let found = matches.hits.len() + matches.unread;
        let hits = matches.hits.into_iter().map(|(mut hit, _)| {
            hit.age = ago(hit.at, call.now);
            shorten(&mut hit, 2 * TEXT_TOKENS);
            hit
        });
        let hits = budget.fit(hits.collect(), shorten)?;
        memory::hits::note_shown(call, &hits);
        let left_out = found - hits.len();
        let notices = [
            (left_out > 0, FOR_MORE),
            (!(is_read && is_indexed), "Older records are still being indexed."),
            (
                call.place.id == Id::NONE,
                "This is not a project, so only global records were searched.",
            ),
        ];
        let notices = notices.map(|(applies, notice)| applies.then(|| notice.to_owned()));
        Ok(Found { hits, left_out, by_meaning: matches.by_meaning, notice: join_notices(notices) })
    })
}

fn check_query(query: &str) -> Result<()> {
    limits::QUERY.check(query.len())?;
    match query.trim().is_empty() {
        true => {
            Err(Error::invalid("`query` is empty.", "Give some words, or a file's path.").into())
        }
        false => Ok(()),
    }
}

fn shorten(hit: &mut Hit, tokens: usize) {
    for text in [&mut hit.text].into_iter().chain(&mut hit.excerpt).chain(&mut hit.decided) {
        *text = clip(text, tokens / 2).into_owned();
    }
}

/// One search by one caller.
struct Searcher<'a> {
    gate: &'a Gate<'a>,
    sessions: &'a Sources,
    query: &'a str,
    /// The file or folder that the query names, relative to the project's root.
    path: Option<String>,
    workspaces: Vec<Id>,
    /// Whether to search every project instead of `workspaces`. Only the person may.
    is_everywhere: bool,
}

#[derive(Default)]
struct Matches {
    /// The results, best first.
    hits: Vec<(Hit, Fit)>,
    /// How many more ids matched. Some of them may be superseded, or not the caller's to read.
    unread: usize,
    by_meaning: bool,
}

/// How well a hit answers the query.
#[derive(Clone, Copy)]
struct Fit {
    /// How well the text matches the query, from 0 to 1.
    relevance: f64,
    has_every_word: bool,
}

impl<'a> Searcher<'a> {
    fn new(gate: &'a Gate<'a>, sessions: &'a Sources, query: &'a str, workspaces: Vec<Id>) -> Self {
        Self {
            gate,
            sessions,
            query,
            path: path::named_by(gate.call, query),
            workspaces,
            is_everywhere: false,
        }
    }

    /// Loads the best `limit` hits from those of `sources` that the caller's grant covers.
    fn run(&self, sources: &[&Source], limit: usize) -> Result<Matches> {
        let (db, call) = (self.gate.db, self.gate.call);
        let mut scope = SearchScope::default();
        for source in sources.iter().filter(|source| (source.is_granted)(&call.caller)) {
            let workspaces = match self.is_everywhere {
                true => SearchScope::workspaces_with(db, source.corpus)?,
                false => (source.workspaces)(self)?,
            };
            scope.include(db, source.corpus, &workspaces, |it, owner| {
                (source.may_search)(self, it, owner)
            })?;
        }
        let touching = self.path.as_ref().map(|path| search::about_path(db, &scope, path));
        let touching = touching.transpose()?.unwrap_or_default();
        let mut ranking = match touching.len() > limit {
            true => Ranking::default(),
            false => search::rank_in(db, call, &scope, self.path.as_deref().unwrap_or(self.query))?,
        };
        let mut matches = Matches { by_meaning: ranking.by_meaning, ..Matches::default() };

        // For a path, the records that touched it come first, then those that quote it whole. A
        // conversation that only talked about the file is no answer while another one edited it.
        if self.path.is_some() {
            ranking.retain(|ranked| ranked.is_complete() && !touching.contains(&ranked.entry));
        }
        let exact = touching.iter().map(|id| (*id, Fit { relevance: 1.0, has_every_word: true }));
        let mut candidates = exact.chain(ranking.map(|ranked| {
            (
                ranked.entry,
                Fit { relevance: ranked.relevance(), has_every_word: ranked.is_complete() },
            )
        }));
        while matches.hits.len() < limit
            && let Some((id, fit)) = candidates.next()
        {
            let corpus = search::corpus_of(db, id)?;
            let source = sources.iter().find(|it| Some(it.corpus.name) == corpus.as_deref());
            let Some(source) = source else { continue };
            if source.corpus.name == conversation::CONVERSATIONS.name
                && !touching.is_empty()
                && !touching.contains(&id)
            {
                continue;
            }
            matches.hits.extend((source.hit)(self, id)?.map(|hit| (hit, fit)));
        }
        matches.unread = candidates.size_hint().0;
        Ok(matches)
    }

    /// The first of `files` that the query names, if the query is a path.
    fn named_file(&self, files: &[String]) -> Option<String> {
        let path = self.path.as_deref()?;
        files.iter().find(|file| search::paths_to(file).contains(&path)).cloned()
    }
}
