//! Partitions the search index by who may see each text. Ranking measures a word's rarity only
//! among the texts that the caller may see, so each partition keeps its own totals.

use std::collections::HashMap;

use baton_log::Id;
use rusqlite::Connection;

use super::{Corpus, words};
use crate::kernel::Result;
use crate::kernel::sql::{IdList, Sql};

/// A partition of the index: the texts with the same kind, workspace and owner. A search covers all
/// of a partition or none of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Partition {
    pub corpus: String,
    pub workspace: Id,
    /// The agent that the texts are private to, or [`Id::NONE`] if they are not private.
    pub owner: Id,
}

/// The partitions that one search covers, with their total numbers of texts and tokens.
#[derive(Default)]
pub struct SearchScope {
    pub partitions: Vec<Partition>,
    pub texts: usize,
    pub tokens: u64,
}

impl Partition {
    pub fn add(&self, db: &Connection, tokens: usize) -> Result<()> {
        let sql = "INSERT INTO search_shelves VALUES (?1, ?2, ?3, 1, ?4)
                   ON CONFLICT DO UPDATE SET texts = texts + 1, tokens = tokens + ?4";
        db.run(sql, (&self.corpus, self.workspace, self.owner, tokens))
    }

    pub fn remove(&self, db: &Connection, tokens: usize) -> Result<()> {
        let sql = "UPDATE search_shelves SET texts = texts - 1, tokens = tokens - ?4
                   WHERE (corpus, workspace, owner) = (?1, ?2, ?3)";
        db.run(sql, (&self.corpus, self.workspace, self.owner, tokens))?;
        db.run("DELETE FROM search_shelves WHERE texts = 0", [])
    }
}

impl SearchScope {
    /// Adds a corpus's texts in `workspaces`. Those that have an owner are added only if
    /// `may_search` accepts their workspace and owner.
    pub fn include(
        &mut self,
        db: &Connection,
        corpus: &Corpus,
        workspaces: &[Id],
        may_search: impl Fn(Id, Id) -> bool,
    ) -> Result<()> {
        let sql = "SELECT corpus, workspace, owner, texts, tokens FROM search_shelves
                   WHERE corpus = ? AND workspace IN (SELECT unhex(value) FROM json_each(?))";
        for (corpus, workspace, owner, texts, tokens) in
            db.rows::<(String, Id, Id, usize, u64)>(sql, (corpus.name, IdList(workspaces)))?
        {
            if owner == Id::NONE || may_search(workspace, owner) {
                self.partitions.push(Partition { corpus, workspace, owner });
                self.texts += texts;
                self.tokens += tokens;
            }
        }
        Ok(())
    }

    /// Every workspace that has texts in `corpus`.
    pub fn workspaces_with(db: &Connection, corpus: &Corpus) -> Result<Vec<Id>> {
        db.column("SELECT DISTINCT workspace FROM search_shelves WHERE corpus = ?", [corpus.name])
    }
}

/// Whether each partition's totals, and the number of tokens in the index, agree with the indexed texts.
pub fn totals_are_right(db: &Connection) -> Result<bool> {
    let mut counted = HashMap::<(String, Id, Id), (u64, u64)>::new();
    let mut statement = db.prepare("SELECT corpus, workspace, owner, length FROM search_texts")?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        let (corpus, workspace, owner, length): (_, _, _, u64) = row.try_into()?;
        let (texts, tokens) = counted.entry((corpus, workspace, owner)).or_default();
        (*texts, *tokens) = (*texts + 1, tokens.saturating_add(length));
    }
    let stored = db.rows("SELECT * FROM search_shelves", [])?.into_iter();
    let stored = HashMap::from_iter(stored.map(|(corpus, workspace, owner, texts, tokens)| {
        ((corpus, workspace, owner), (texts, tokens))
    }));
    let tokens = counted.values().map(|(_, tokens)| *tokens).fold(0, u64::saturating_add);
    Ok(counted == stored && tokens == words::total(db)?)
}
