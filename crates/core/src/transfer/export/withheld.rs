//! Accounts for entries that have no body. A body may be missing only if a signed entry says that
//! it was erased or withheld; otherwise verification fails.

use std::collections::HashSet;

use baton_log::{Entry, Header, Id, Verified};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::kernel::record::{self, Record, Revision};
use crate::kernel::{Call, Subjects};
use crate::kernel::{Result, Tx, erasure};

/// This store's signed record that these entries arrived without their bodies, because the export
/// or sync pack left those out on purpose.
#[derive(Debug, Serialize, Deserialize)]
pub struct Withheld {
    pub entries: Vec<Id>,
}

impl Record for Withheld {
    const KIND: &'static str = "withheld/1";
    const ERASABLE: bool = false;
}

impl Withheld {
    /// The id under which the log files every `Withheld` entry. None of them supersedes another, so
    /// reading that id's current revisions returns them all.
    fn subject() -> Id {
        Id::derive("withheld", &[])
    }

    /// Records the `bodiless` entries as withheld, except those that an erasure already explains.
    pub fn declare(tx: &Tx<'_>, bodiless: Vec<(Id, Header)>) -> Result<()> {
        let mut entries = Vec::new();
        for (id, header) in bodiless {
            if !erasure::covers(tx.db, tx.shared.subjects, id, &header)? {
                entries.push(id);
            }
        }
        if !entries.is_empty() {
            tx.append(Revision::of(Self::subject()), &Self { entries })?;
        }
        Ok(())
    }
}

pub struct Absences {
    subjects: Subjects,
    withheld: HashSet<Id>,
}

impl Absences {
    pub fn load(db: &Connection, call: &Call) -> Result<Self> {
        let declarations = record::current::<Withheld>(db, Withheld::subject())?;
        let withheld = declarations.into_iter().flat_map(|stored| stored.record.entries).collect();
        Ok(Self { subjects: call.shared.subjects, withheld })
    }

    /// Whether this entry's body was erased or withheld, and so is allowed to be missing.
    pub fn allows(&self, db: &Connection, entry: &Entry) -> bool {
        self.withheld.contains(&entry.id())
            || erasure::covers(db, self.subjects, entry.id(), &entry.header).unwrap_or(false)
    }
}

/// Verifies every stored entry. A missing body is a fault unless it was erased or withheld.
pub fn verify_store(call: &Call) -> Result<Verified> {
    call.shared.store.read_afresh(|db| {
        let absences = Absences::load(db, call)?;
        Ok(baton_log::verify(db, |entry| absences.allows(db, entry))?)
    })
}
