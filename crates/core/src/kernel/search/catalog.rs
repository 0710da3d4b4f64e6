//! An in-memory cache of what ranking needs to know about each indexed text.
//!
//! A keyword search loads only the texts that it matches, and a semantic search loads all of them.
//! The cache stays valid until an erasure or a rebuild, which changes the tables' epoch number.
//! Until then texts are only added, or revised under a rising revision number.

use std::ops::RangeInclusive;

use baton_log::Id;
use baton_recall::model::{Vector, WEIGHTS};
use parking_lot::{RwLockReadGuard, RwLockWriteGuard};
use rusqlite::Connection;

use super::Search;
use super::partitions::Partition;
use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// How many consecutively numbered texts are loaded together.
const CHUNK: usize = 32;

pub struct Text {
    pub entry: Id,
    /// The index of the text's partition in the catalog's list of partitions.
    pub partition: u32,
    pub length: u32,
    pub has_vector: bool,
}

/// The vectors of one partition's texts, stored side by side because a semantic search scans them all.
#[derive(Default)]
pub struct Embeddings {
    numbers: Vec<u32>,
    vectors: Vec<Vector>,
}

impl Embeddings {
    /// Each text's number, with its cosine similarity to `vector`.
    pub fn cosines(&self, vector: &Vector) -> impl Iterator<Item = (u32, f32)> {
        self.numbers.iter().copied().zip(vector.cosines(&self.vectors))
    }

    fn remove(&mut self, number: usize) {
        if let Some(place) = self.numbers.iter().position(|other| *other as usize == number) {
            self.numbers.swap_remove(place);
            self.vectors.swap_remove(place);
        }
    }
}

/// A position in the search tables: their epoch (a number that every erasure or rebuild changes),
/// and the highest text number and vector id.
#[derive(Clone, Copy, Default)]
struct Position {
    epoch: i64,
    text: usize,
    vector: i64,
}

#[derive(Default)]
pub struct Catalog {
    /// Every text and vector up to this position has been loaded.
    whole: Position,
    /// The revision of the search index at which the texts were loaded.
    revision: i64,
    /// The texts, indexed by their number. A gap is a text that was erased or is not loaded yet.
    chunks: Vec<Option<Box<[Option<Text>; CHUNK]>>>,
    pub partitions: Vec<(Partition, Embeddings)>,
}

/// A prefix of the embedding model's hash. It is stored with each vector, so that vectors from
/// another model are ignored.
pub fn model_tag() -> &'static [u8] {
    &WEIGHTS.sha256.as_bytes()[..16]
}

impl Search {
    /// Returns the in-memory copy of the index, after loading the texts with these numbers.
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
                        catalog.read_texts(db, number..=number + CHUNK)?;
                    }
                }
                Ok(())
            },
        )
    }

    /// Returns the in-memory copy of the index, after loading every text and vector that `db` sees.
    pub(super) fn whole_catalog(&self, db: &Connection) -> Result<RwLockReadGuard<'_, Catalog>> {
        self.catalog(
            db,
            |Catalog { whole, .. }, seen| whole.text >= seen.text && whole.vector >= seen.vector,
            |catalog, seen| {
                let Position { epoch, text, vector } = catalog.whole;
                catalog.read_texts(db, text + 1..=seen.text)?;
                catalog.read_vectors(db, vector)?;
                catalog.whole =
                    Position { epoch, text: text.max(seen.text), vector: vector.max(seen.vector) };
                Ok(())
            },
        )
    }

    fn catalog(
        &self,
        db: &Connection,
        is_enough: impl FnOnce(&Catalog, Position) -> bool,
        fill: impl FnOnce(&mut Catalog, Position) -> Result<()>,
    ) -> Result<RwLockReadGuard<'_, Catalog>> {
        let sql = "SELECT epoch, (SELECT coalesce(max(number), 0) FROM search_texts),
                   (SELECT coalesce(max(id), 0) FROM search_vectors), revision FROM search_state";
        let (epoch, text, vector, revision) = db.row(sql, [])?.unwrap_or_default();
        let seen = Position { epoch, text, vector };

        let catalog = self.catalog.read();
        if catalog.agrees(db, seen)? && catalog.revision == revision && is_enough(&catalog, seen) {
            return Ok(catalog);
        }
        drop(catalog);
        let mut catalog = self.catalog.write();
        if !catalog.agrees(db, seen)? {
            *catalog = Catalog {
                whole: Position { epoch, ..Position::default() },
                revision,
                ..Catalog::default()
            };
        }
        catalog.read_revisions(db, revision)?;
        fill(&mut catalog, seen)?;
        Ok(RwLockWriteGuard::downgrade(catalog))
    }
}

impl Catalog {
    pub fn epoch(&self) -> i64 {
        self.whole.epoch
    }

    pub fn get(&self, number: usize) -> Option<&Text> {
        self.chunks.get(number / CHUNK)?.as_ref()?[number % CHUNK].as_ref()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (usize, &Text)> {
        self.up_to(self.chunks.len() * CHUNK)
    }

    fn up_to(&self, last: usize) -> impl DoubleEndedIterator<Item = (usize, &Text)> {
        (0..=last.min(self.chunks.len() * CHUNK))
            .filter_map(|number| Some((number, self.get(number)?)))
    }

    fn slot(&mut self, number: usize) -> &mut Option<Text> {
        let chunk = number / CHUNK;
        if chunk >= self.chunks.len() {
            self.chunks.resize_with(chunk + 1, || None);
        }
        &mut self.chunks[chunk].get_or_insert_default()[number % CHUNK]
    }

    /// Whether the cache is still valid for `db`. Besides the epoch, this compares the last text
    /// that both have, to catch a text that was cached during a write that was then rolled back.
    fn agrees(&self, db: &Connection, seen: Position) -> Result<bool> {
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
            let partition = self.partition_index(Partition { corpus, workspace, owner });
            self.slot(number).get_or_insert(Text { entry, partition, length, has_vector: false });
        }
        Ok(())
    }

    /// Updates the lengths of the loaded texts that have been revised, and drops their old vectors.
    fn read_revisions(&mut self, db: &Connection, latest: i64) -> Result<()> {
        let sql = "SELECT number, length FROM search_texts WHERE revision > 0 AND revision > ?";
        for (number, length) in db.rows(sql, [self.revision])? {
            if let Some(text) = self.slot(number) {
                (text.length, text.has_vector) = (length, false);
                let partition = text.partition as usize;
                self.partitions[partition].1.remove(number);
            }
        }
        self.revision = latest;
        Ok(())
    }

    fn partition_index(&mut self, partition: Partition) -> u32 {
        let known = self.partitions.iter().rposition(|(known, _)| *known == partition);
        known.unwrap_or_else(|| {
            self.partitions.push((partition, Embeddings::default()));
            self.partitions.len() - 1
        }) as u32
    }

    fn read_vectors(&mut self, db: &Connection, after: i64) -> Result<()> {
        let sql = "SELECT number, vector FROM search_vectors CROSS JOIN search_texts USING (entry) WHERE id > ? AND model = ?";
        let mut statement = db.prepare_cached(sql)?;
        let mut rows = statement.query((after, model_tag()))?;
        while let Some(row) = rows.next()? {
            let (number, bytes) = row.try_into()?;
            if let Some(text) = self.slot(number).as_mut().filter(|text| !text.has_vector) {
                text.has_vector = true;
                let partition = text.partition as usize;
                let (_, embeddings) = &mut self.partitions[partition];
                embeddings.numbers.push(number as u32);
                embeddings.vectors.push(Vector::from_bytes(bytes));
            }
        }
        Ok(())
    }
}
