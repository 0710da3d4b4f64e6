//! Who sees a text, and how much text each caller sees, which is what a word's rarity is measured against.

use baton_log::Id;
use rusqlite::Connection;

use super::Corpus;
use crate::Result;
use crate::sql::{IdList, Sql};

/// Texts that are seen by the same callers in the same searches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Shelf {
    pub corpus: u8,
    pub workspace: Id,
    /// [`Id::NONE`] unless they are private.
    pub owner: Id,
}

/// The shelves that one search covers, and the sum of what is on them.
#[derive(Default)]
pub struct Holdings {
    pub shelves: Vec<Shelf>,
    pub texts: usize,
    pub tokens: u64,
}

impl Shelf {
    pub fn add(self, db: &Connection, tokens: usize) -> Result<()> {
        let sql = "INSERT INTO search_shelves VALUES (?1, ?2, ?3, 1, ?4)
                   ON CONFLICT DO UPDATE SET texts = texts + 1, tokens = tokens + ?4";
        db.run(sql, (self.corpus, self.workspace, self.owner, tokens))
    }

    pub fn remove(self, db: &Connection, tokens: usize) -> Result<()> {
        let sql = "UPDATE search_shelves SET texts = texts - 1, tokens = tokens - ?4
                   WHERE (corpus, workspace, owner) = (?1, ?2, ?3)";
        db.run(sql, (self.corpus, self.workspace, self.owner, tokens))?;
        db.run("DELETE FROM search_shelves WHERE texts = 0", [])
    }
}

impl Holdings {
    pub fn load(
        db: &Connection,
        corpus: Corpus,
        workspaces: &[Id],
        owns: impl Fn(Id) -> bool,
    ) -> Result<Self> {
        let sql = "SELECT corpus, workspace, owner, texts, tokens FROM search_shelves
                   WHERE corpus = ? AND workspace IN (SELECT unhex(value) FROM json_each(?))";
        let mut holdings = Self::default();
        for (corpus, workspace, owner, texts, tokens) in
            db.rows::<(u8, Id, Id, usize, u64)>(sql, (corpus as u8, IdList(workspaces)))?
        {
            if owner == Id::NONE || owns(owner) {
                holdings.shelves.push(Shelf { corpus, workspace, owner });
                holdings.texts += texts;
                holdings.tokens += tokens;
            }
        }
        Ok(holdings)
    }
}
