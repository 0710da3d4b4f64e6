//! Remembers which texts contain a common token.
//!
//! Reading a token's occurrences from the index takes most of a search's time in a large store. The common tokens have
//! the most, and are also the ones that are searched for again.

use std::collections::HashMap;
use std::sync::Arc;

use baton_recall::words::tokens;
use parking_lot::Mutex;
use rusqlite::{Connection, TransactionState};

use super::{IndexedText, words};
use crate::kernel::Result;
use crate::kernel::sql::Sql;

/// A token with fewer occurrences than this is quick to read again.
const COMMON: usize = 64;
/// The most occurrences that are remembered, at four bytes each.
const CAPACITY: usize = 4 << 20;
/// Tokenising a changed text costs about as much as reading this many occurrences.
const COST_OF_TEXT: usize = 64;

#[derive(Default)]
pub struct Occurrences(Mutex<Remembered>);

#[derive(Default)]
struct Remembered {
    lists: HashMap<String, List>,
    size: usize,
}

#[derive(Clone)]
struct List {
    read_at: Version,
    numbers: Arc<Vec<u32>>,
}

/// A state of the index. Within one epoch, texts are only added or revised.
#[derive(Clone, Copy)]
struct Version {
    epoch: i64,
    last_text: u32,
    revision: i64,
}

impl Occurrences {
    /// As [`words::matches`]. The list may include texts that are newer than what `db` sees.
    pub fn of(&self, db: &Connection, phrase: &[String]) -> Result<Arc<Vec<u32>>> {
        let [token] = phrase else { return words::matches(db, phrase).map(Arc::new) };
        let now = Version::of(db)?;
        let known =
            self.0.lock().lists.get(token).filter(|it| it.read_at.epoch == now.epoch).cloned();
        let updated = match known {
            Some(list) if list.read_at.includes(now) => return Ok(list.numbers),
            Some(list) if now.includes(list.read_at) => list.update(db, token)?,
            _ => None,
        };
        let numbers = Arc::new(updated.map_or_else(|| words::matches(db, phrase), Ok)?);
        // What a write sees may yet be rolled back.
        if numbers.len() >= COMMON && db.transaction_state(None::<&str>)? != TransactionState::Write
        {
            self.0.lock().keep(token, List { read_at: now, numbers: numbers.clone() });
        }
        Ok(numbers)
    }
}

impl Remembered {
    fn keep(&mut self, token: &str, list: List) {
        let is_other_epoch = |known: &List| known.read_at.epoch != list.read_at.epoch;
        if self.size > CAPACITY || self.lists.values().next().is_some_and(is_other_epoch) {
            *self = Self::default();
        }
        self.size += list.numbers.len();
        self.size -= self.lists.insert(token.to_owned(), list).map_or(0, |old| old.numbers.len());
    }
}

impl List {
    /// The list with the changes since it was read, or `None` if reading it afresh is quicker.
    fn update(&self, db: &Connection, token: &str) -> Result<Option<Vec<u32>>> {
        let Version { last_text, revision, .. } = self.read_at;
        let most = self.numbers.len() / COST_OF_TEXT;
        let sql = "SELECT number FROM search_texts WHERE revision > 0 AND revision > ?
                   UNION ALL SELECT number FROM search_texts WHERE number > ? LIMIT ?";
        let changed: Vec<u32> = db.column(sql, (revision, last_text, most + 1))?;
        if changed.len() > most {
            return Ok(None);
        }
        let mut numbers = Vec::clone(&self.numbers);
        for number in changed {
            let text =
                IndexedText::load(db, number as usize)?.map(|it| it.text).unwrap_or_default();
            let count = tokens(&text).iter().filter(|other| *other == token).count();
            let start = numbers.partition_point(|other| *other < number);
            let end = numbers.partition_point(|other| *other <= number);
            numbers.splice(start..end, std::iter::repeat_n(number, count));
        }
        Ok(Some(numbers))
    }
}

impl Version {
    fn of(db: &Connection) -> Result<Self> {
        let sql = "SELECT epoch, (SELECT coalesce(max(number), 0) FROM search_texts), revision FROM search_state";
        let (epoch, last_text, revision) = db.row(sql, [])?.unwrap_or_default();
        Ok(Self { epoch, last_text, revision })
    }

    fn includes(self, other: Self) -> bool {
        self.last_text >= other.last_text && self.revision >= other.revision
    }
}
