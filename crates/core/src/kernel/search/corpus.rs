//! What a subject declares in order to have its records searched.

use baton_log::Id;
use jiff::Timestamp;
use rusqlite::Connection;

use crate::kernel::Result;

/// One kind of searchable text. A subject lists its corpora in `Subject::corpora`.
pub struct Corpus {
    /// The name of this kind of text. It is stored with each indexed text, and in the indexing
    /// queue.
    pub name: &'static str,
    /// Whether texts that say nearly the same are paired, for the person to review.
    pub pairs_duplicates: bool,
    /// Set for records that change in place. Their subject puts the corpus's name and a record's id
    /// in `search_queue` whenever the record changes or goes, and this then gives its present text.
    /// Otherwise each text belongs to a log entry, whose `project` calls [`super::index`].
    pub describe: Option<Describe>,
}

type Describe = fn(&Connection, Id) -> Result<Option<Document>>;

impl Corpus {
    pub const fn of_entries(name: &'static str) -> Self {
        Self { name, pairs_duplicates: false, describe: None }
    }

    pub const fn queued(name: &'static str, describe: Describe) -> Self {
        Self { describe: Some(describe), ..Self::of_entries(name) }
    }
}

/// The present text of a record that changes in place.
pub struct Document {
    pub workspace: Id,
    /// The agent whose permission a reader needs, or [`Id::NONE`].
    pub owner: Id,
    /// With secrets masked, and the most telling words first, since only the start is embedded.
    pub text: String,
    /// The files that the record is about, relative to the project's root and with forward slashes.
    /// They are searched as words too.
    pub files: Vec<String>,
    /// The time by which records are ordered when the query is a file's path.
    pub time: Timestamp,
}
