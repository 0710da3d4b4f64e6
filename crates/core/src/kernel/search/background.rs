//! Background indexing after a write: working off the queue, computing each text's embedding vector, and finding facts
//! that nearly duplicate it.
//!
//! The work is done on a read connection, and only the results are written. They are discarded if an erasure or a
//! rebuild has changed the index's generation number (its epoch) meanwhile, so that nothing derived from erased text is
//! stored.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_api::daemon::MODEL_WARNING;
use baton_recall::model::{Model, ModelThread};
use itertools::Itertools;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::Search;
use super::catalog::model_tag;
use super::{IndexedText, duplicates, queue, words};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Core, Result, Shared};

/// How many texts are embedded per commit.
const EMBEDDED_TOGETHER: usize = 32;
const COMPARED_TOGETHER: usize = 256;
/// The pause after the indexing queue has been emptied, so that a running conversation is not indexed and embedded
/// again at its every step.
const QUEUE_PAUSE: Duration = Duration::from_secs(5);

pub struct Indexer {
    shared: Arc<Shared>,
    model_thread: ModelThread,
    queue_emptied_at: Mutex<Option<Instant>>,
}

impl Core {
    /// `prepare` runs on the thread that will compute vectors.
    pub fn indexer(&self, prepare: fn()) -> Indexer {
        Indexer {
            shared: self.shared.clone(),
            model_thread: ModelThread::new(prepare),
            queue_emptied_at: Mutex::default(),
        }
    }
}

impl Indexer {
    /// Indexes one batch of waiting texts, and returns whether there was any work to do.
    pub fn step(&self) -> Result<bool> {
        let (store, search) = (&self.shared.store, self.shared.state::<Search>());
        let dequeued = self.dequeue()?;
        if store.read(|db| db.value::<bool>("SELECT true FROM search_shelves", []))?.is_none() {
            return Ok(dequeued);
        }
        if store.read(words::pending)? > 0 {
            store.write(words::flush)?;
        }
        let embedded =
            search.loader.load().map_or(Ok(false), |loaded| self.embed(&loaded.model))?;
        Ok(self.compare()? || embedded || dequeued)
    }

    /// Waits until the store's revision differs from `seen`, or until `timeout`, and returns the
    /// revision.
    pub fn wait(&self, seen: Option<u64>, timeout: Duration) -> u64 {
        self.shared.store.wait_for_change(seen, timeout)
    }

    fn dequeue(&self) -> Result<bool> {
        let (store, subjects) = (&self.shared.store, self.shared.subjects);
        let mut emptied_at = self.queue_emptied_at.lock();
        if emptied_at.is_some_and(|at| at.elapsed() < QUEUE_PAUSE)
            || store.read(queue::length)? == 0
        {
            return Ok(false);
        }
        store.write(move |db| queue::index_batch(db, subjects))?;
        *emptied_at = (store.read(queue::length)? == 0).then(Instant::now);
        Ok(true)
    }

    fn embed(&self, model: &Model) -> Result<bool> {
        let (store, search) = (&self.shared.store, self.shared.state::<Search>());
        // Embed the newest texts first, since they are the likeliest to be searched for.
        let (epoch, waiting) = store.read(|db| -> Result<_> {
            let catalog = search.whole_catalog(db)?;
            let waiting = catalog.iter().rev().filter(|(_, text)| !text.has_vector);
            let waiting =
                waiting.take(EMBEDDED_TOGETHER).map(|(number, _)| IndexedText::load(db, number));
            Ok((catalog.epoch(), waiting.flatten_ok().collect::<Result<Vec<_>>>()?))
        })?;
        if waiting.is_empty() {
            return Ok(false);
        }

        let (mut embedded, mut pairs) = (Vec::new(), Vec::new());
        for stored in waiting {
            let vector = model
                .embed(&stored.text, &self.model_thread)
                .map_err(baton_api::Error::internal)?;
            // Lock the in-memory copy of the index once per text, so that no search has to wait for the whole batch.
            pairs.extend(store.read(|db| {
                let catalog = search.whole_catalog(db)?;
                duplicates::by_meaning(
                    db,
                    self.shared.subjects,
                    &catalog,
                    (&stored, &vector),
                    &embedded,
                )
            })?);
            embedded.push((stored, vector));
        }
        self.commit(epoch, move |db| {
            for (stored, vector) in &embedded {
                // A text that was revised meanwhile gets its vector in a later batch.
                let sql = "REPLACE INTO search_vectors SELECT NULL, entry, ?, ? FROM search_texts WHERE entry = ? AND revision IS ?";
                db.run(sql, (model_tag(), vector.to_bytes(), stored.entry, stored.revision))?;
            }
            duplicates::store(db, &pairs)
        })
    }

    fn compare(&self) -> Result<bool> {
        let (epoch, numbers, pairs) = self.shared.store.read(|db| -> Result<_> {
            let (epoch, compared): (i64, usize) =
                db.row("SELECT epoch, compared FROM search_state", [])?.unwrap_or_default();
            let sql = "SELECT number FROM search_texts WHERE number > ? ORDER BY number LIMIT ?";
            let numbers: Vec<usize> = db.column(sql, (compared, COMPARED_TOGETHER))?;
            let pairs = numbers
                .iter()
                .map(|number| duplicates::by_words(db, self.shared.subjects, *number));
            let pairs: Vec<_> = pairs.flatten_ok().try_collect()?;
            Ok((epoch, numbers, pairs))
        })?;
        let Some(&last) = numbers.last() else { return Ok(false) };
        self.commit(epoch, move |db| {
            duplicates::store(db, &pairs)?;
            db.run("UPDATE search_state SET compared = ?", [last])
        })
    }

    fn commit(
        &self,
        epoch: i64,
        change: impl FnOnce(&Connection) -> Result<()> + Send + 'static,
    ) -> Result<bool> {
        self.shared.store.write(move |db| {
            if db.value("SELECT epoch FROM search_state", [])? == Some(epoch) {
                change(db)?;
            }
            Ok(true)
        })
    }
}

/// Whether the embedding model is available, and how many texts still lack a vector.
#[derive(Default)]
pub struct Readiness {
    pub model: Option<PathBuf>,
    pub pending_vectors: u64,
    pub warning: Option<String>,
}

impl Call {
    pub fn search_readiness(&self) -> Result<Readiness> {
        let mut readiness = self.model_readiness();
        if readiness.model.is_some() {
            // Every vector belongs to an indexed text, so subtracting the counts is enough.
            let sql = "SELECT max(0, (SELECT count(*) FROM search_texts) - (SELECT count(*) FROM search_vectors WHERE model = ?))
                       + (SELECT count(*) FROM search_queue)";
            readiness.pending_vectors = self.read(|db| db.value(sql, [model_tag()]))?.unwrap_or(0);
        }
        Ok(readiness)
    }

    /// Like [`Self::search_readiness`], but without counting the pending vectors, which takes longer in a larger store.
    pub fn model_readiness(&self) -> Readiness {
        match self.shared.state::<Search>().loader.find() {
            None => Readiness::default(),
            Some((folder, Err(error))) => {
                let warning = format!(
                    "{MODEL_WARNING}, because in {} {error}. `baton model fetch --to` that folder mends it.",
                    folder.display()
                );
                Readiness { warning: Some(warning), ..Readiness::default() }
            }
            Some((folder, Ok(()))) => Readiness { model: Some(folder), ..Readiness::default() },
        }
    }
}
