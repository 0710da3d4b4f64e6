//! An in-memory cache of what ranking needs to know about each indexed text.
//!
//! A keyword search loads only the texts that it matches, and a semantic search loads all of them.
//! The search tables only grow, so the cache stays valid until an erasure or a rebuild, which
//! changes the tables' epoch number.

use std::ops::RangeInclusive;

use baton_log::Id;
use baton_recall::model::{Vector, WEIGHTS};
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};
use rusqlite::Connection;

use super::Search;
use super::shelves::Shelf;
use crate::Result;
use crate::sql::Sql;

/// How many consecutively numbered texts are loaded together.
const RUN: usize = 32;

pub struct Text {
    pub entry: Id,
    /// The index of the text's partition in the catalog's list of partitions.
    pub shelf: usize,
    pub length: u32,
    pub has_vector: bool,
}

pub struct Meaning {
    pub number: usize,
    pub shelf: usize,
    pub vector: Vector,
}

/// A position in the search tables: their epoch, and the highest text number and vector id.
#[derive(Clone, Copy, Default)]
struct Mark {
    epoch: i64,
    text: usize,
    vector: i64,
}

#[derive(Default)]
pub struct Catalog {
    /// Every text and vector up to this position has been loaded.
    whole: Mark,
    /// The texts, indexed by their number. A gap is a text that was erased or is not loaded yet.
    runs: Vec<Option<Box<[Option<Text>; RUN]>>>,
    pub shelves: Vec<Shelf>,
    /// The vectors, stored contiguously because a semantic search scans them all.
    pub meanings: Vec<Meaning>,
}

/// A prefix of the embedding model's hash. It is stored with each vector, so that vectors from
/// another model are ignored.
pub fn model_tag() -> &'static [u8] {
    &WEIGHTS.sha256.as_bytes()[..16]
}

impl Search {
    /// Returns the catalog, after loading the texts with these numbers.
    pub(super) fn catalog_of(
        &self,
        db: &Connection,
        numbers: impl Iterator<Item = usize> + Clone,
    ) -> Result<RwLockReadGuard<'_, Catalog>> {
        self.catalog(
            db,
            |catalog, _| numbers.clone().all(|number| catalog.get(number).is_some()),
            |catalog, _| {
                for number in numbers.clone() {
                    if catalog.get(number).is_none() {
                        catalog.read_texts(db, number..=number + RUN)?;
                    }
                }
                Ok(())
            },
        )
    }

    /// Returns the catalog, after loading every text and vector that `db` sees.
    pub(super) fn whole_catalog(&self, db: &Connection) -> Result<RwLockReadGuard<'_, Catalog>> {
        self.catalog(
            db,
            |Catalog { whole, .. }, seen| whole.text >= seen.text && whole.vector >= seen.vector,
            |catalog, seen| {
                let Mark { epoch, text, vector } = catalog.whole;
                catalog.read_texts(db, text + 1..=seen.text)?;
                catalog.read_vectors(db, vector)?;
                catalog.whole =
                    Mark { epoch, text: text.max(seen.text), vector: vector.max(seen.vector) };
                Ok(())
            },
        )
    }

    fn catalog(
        &self,
        db: &Connection,
        is_enough: impl FnOnce(&Catalog, Mark) -> bool,
        fill: impl FnOnce(&mut Catalog, Mark) -> Result<()>,
    ) -> Result<RwLockReadGuard<'_, Catalog>> {
        let sql = "SELECT epoch, (SELECT coalesce(max(number), 0) FROM search_texts),
                   (SELECT coalesce(max(id), 0) FROM search_vectors) FROM search_state";
        let (epoch, text, vector) = db.row(sql, [])?.unwrap_or_default();
        let seen = Mark { epoch, text, vector };

        let catalog = self.catalog.read();
        if catalog.agrees(db, seen)? && is_enough(&catalog, seen) {
            return Ok(catalog);
        }
        drop(catalog);
        let mut catalog = self.catalog.write();
        if !catalog.agrees(db, seen)? {
            *catalog = Catalog { whole: Mark { epoch, ..Mark::default() }, ..Catalog::default() };
        }
        fill(&mut catalog, seen)?;
        Ok(RwLockWriteGuard::downgrade(catalog))
    }
}

impl Catalog {
    pub fn epoch(&self) -> i64 {
        self.whole.epoch
    }

    pub fn get(&self, number: usize) -> Option<&Text> {
        self.runs.get(number / RUN)?.as_ref()?[number % RUN].as_ref()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &Text)> {
        self.up_to(self.runs.len() * RUN)
    }

    fn up_to(&self, last: usize) -> impl DoubleEndedIterator<Item = (usize, &Text)> {
        (0..=last.min(self.runs.len() * RUN)).filter_map(|number| Some((number, self.get(number)?)))
    }

    fn slot(&mut self, number: usize) -> &mut Option<Text> {
        let run = number / RUN;
        if run >= self.runs.len() {
            self.runs.resize_with(run + 1, || None);
        }
        &mut self.runs[run].get_or_insert_default()[number % RUN]
    }

    /// Whether the cache is still valid for `db`. Besides the epoch, this compares the last text
    /// that both have, to catch a text that was cached during a write that was then rolled back.
    fn agrees(&self, db: &Connection, seen: Mark) -> Result<bool> {
        let is_stored = |(number, text): (usize, &Text)| -> Result<bool> {
            let sql = "SELECT entry FROM search_texts WHERE number = ?";
            Ok(db.value(sql, [number])? == Some(text.entry))
        };
        Ok(self.epoch() == seen.epoch
            && self.up_to(seen.text).next_back().map_or(Ok(true), is_stored)?)
    }

    fn read_texts(&mut self, db: &Connection, numbers: RangeInclusive<usize>) -> Result<()> {
        let sql = "SELECT number, entry, corpus, workspace, owner, length FROM search_texts WHERE number BETWEEN ? AND ?";
        let mut statement = db.prepare_cached(sql)?;
        let mut rows = statement.query(numbers.into_inner())?;
        while let Some(row) = rows.next()? {
            let (number, entry, corpus, workspace, owner, length) = row.try_into()?;
            let shelf = self.place_of(Shelf { corpus, workspace, owner });
            self.slot(number).get_or_insert(Text { entry, shelf, length, has_vector: false });
        }
        Ok(())
    }

    fn place_of(&mut self, shelf: Shelf) -> usize {
        self.shelves.iter().rposition(|known| *known == shelf).unwrap_or_else(|| {
            self.shelves.push(shelf);
            self.shelves.len() - 1
        })
    }

    fn read_vectors(&mut self, db: &Connection, after: i64) -> Result<()> {
        let sql = "SELECT number, vector FROM search_vectors CROSS JOIN search_texts USING (entry) WHERE id > ? AND model = ?";
        let mut statement = db.prepare_cached(sql)?;
        let mut rows = statement.query((after, model_tag()))?;
        while let Some(row) = rows.next()? {
            let (number, bytes) = row.try_into()?;
            if let Some(text) = self.slot(number).as_mut().filter(|text| !text.has_vector) {
                text.has_vector = true;
                let shelf = text.shelf;
                self.meanings.push(Meaning { number, shelf, vector: Vector::from_bytes(bytes) });
            }
        }
        Ok(())
    }
}
