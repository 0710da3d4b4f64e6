//! What ranking needs of every text, in memory, so that a search reads no row for a hit.
//!
//! It is a cache of the tables, brought up to date before each use. They only grow, except at an erasure or a rebuild,
//! which start a new epoch.

use std::ops::Deref;

use baton_log::Id;
use baton_recall::model::{Vector, WEIGHTS};
use parking_lot::RwLockWriteGuard;
use rusqlite::Connection;

use super::Search;
use crate::Result;
use crate::sql::Sql;

/// Texts that are seen by the same callers in the same searches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Scope {
    pub corpus: u8,
    pub workspace: Id,
    pub owner: Id,
}

pub struct Shelf {
    pub scope: Scope,
    pub texts: usize,
    pub tokens: u64,
}

pub struct Text {
    pub entry: Id,
    pub shelf: usize,
    pub length: u32,
    pub vector: Option<Box<Vector>>,
}

/// How far the tables have come.
#[derive(Clone, Copy, Default)]
struct Mark {
    epoch: i64,
    text: usize,
    vector: i64,
}

#[derive(Default)]
pub struct Catalog {
    mark: Mark,
    /// By number. Erased texts leave gaps.
    texts: Vec<Option<Text>>,
    pub shelves: Vec<Shelf>,
}

/// The part of the model's hash that is kept beside each of its vectors.
pub fn model_tag() -> &'static [u8] {
    &WEIGHTS.sha256.as_bytes()[..16]
}

impl Search {
    /// The catalog, with all that `db` sees. It has vectors only once the model is loaded.
    pub(super) fn catalog(&self, db: &Connection) -> Result<impl Deref<Target = Catalog>> {
        let sql = "SELECT epoch, (SELECT coalesce(max(number), 0) FROM search_texts),
                   (SELECT coalesce(max(id), 0) FROM search_vectors WHERE ?) FROM search_state";
        let (epoch, text, vector) =
            db.row(sql, [self.loader.loaded().is_some()])?.unwrap_or_default();
        let mark = Mark { epoch, text, vector };

        let catalog = self.catalog.read();
        if catalog.agrees(db, mark)? && catalog.mark.text >= text && catalog.mark.vector >= vector {
            return Ok(catalog);
        }
        drop(catalog);
        let mut catalog = self.catalog.write();
        if !catalog.agrees(db, mark)? {
            *catalog = Catalog { mark: Mark { epoch, ..Mark::default() }, ..Catalog::default() };
        }
        catalog.read_texts(db)?;
        if catalog.mark.vector < vector {
            catalog.read_vectors(db)?;
            catalog.mark.vector = vector;
        }
        Ok(RwLockWriteGuard::downgrade(catalog))
    }
}

impl Catalog {
    pub fn epoch(&self) -> i64 {
        self.mark.epoch
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    pub fn get(&self, number: usize) -> Option<&Text> {
        self.texts.get(number)?.as_ref()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &Text)> {
        self.texts.iter().enumerate().filter_map(|(number, text)| Some((number, text.as_ref()?)))
    }

    /// Comparing the last text that both have catches one that was read inside a write which was then undone.
    fn agrees(&self, db: &Connection, mark: Mark) -> Result<bool> {
        let last = self.mark.text.min(mark.text);
        let stored: Option<Id> =
            db.value("SELECT entry FROM search_texts WHERE number = ?", [last])?;
        Ok(self.mark.epoch == mark.epoch && stored == self.get(last).map(|text| text.entry))
    }

    fn read_texts(&mut self, db: &Connection) -> Result<()> {
        let sql = "SELECT number, entry, corpus, workspace, owner, length FROM search_texts WHERE number > ? ORDER BY number";
        let mut statement = db.prepare_cached(sql)?;
        let mut rows = statement.query([self.mark.text])?;
        while let Some(row) = rows.next()? {
            let (number, entry, corpus, workspace, owner, length) = row.try_into()?;
            let shelf = self.shelve(Scope { corpus, workspace, owner }, length);
            self.texts.resize_with(number, || None);
            self.texts.push(Some(Text { entry, shelf, length, vector: None }));
            self.mark.text = number;
        }
        Ok(())
    }

    fn shelve(&mut self, scope: Scope, length: u32) -> usize {
        let shelf =
            self.shelves.iter().rposition(|shelf| shelf.scope == scope).unwrap_or_else(|| {
                self.shelves.push(Shelf { scope, texts: 0, tokens: 0 });
                self.shelves.len() - 1
            });
        self.shelves[shelf].texts += 1;
        self.shelves[shelf].tokens += u64::from(length);
        shelf
    }

    fn read_vectors(&mut self, db: &Connection) -> Result<()> {
        let sql = "SELECT number, vector FROM search_vectors CROSS JOIN search_texts USING (entry) WHERE id > ? AND model = ?";
        let mut statement = db.prepare_cached(sql)?;
        let mut rows = statement.query((self.mark.vector, model_tag()))?;
        while let Some(row) = rows.next()? {
            if let Some(Some(text)) = self.texts.get_mut(row.get::<_, usize>(0)?) {
                text.vector = Some(Box::new(Vector::from_bytes(row.get(1)?)));
            }
        }
        Ok(())
    }
}
