//! Why a body may be absent from the store. Every reason is a signed entry, and a body gone without one is a fault.

use std::collections::HashSet;

use baton_log::{Entry, Header, Id, Store, Verified};
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::call::Tx;
use crate::record::{self, Record, Revision};
use crate::{Result, erasure};

/// The receiver's word that these entries came in an export or a pack which declared their bodies withheld.
#[derive(Debug, Serialize, Deserialize)]
pub struct Withheld {
    pub entries: Vec<Id>,
}

impl Record for Withheld {
    const KIND: &'static str = "withheld/1";
    const ERASABLE: bool = false;
}

impl Withheld {
    /// All declarations have this subject and none replaces another, so its heads are all of them.
    fn subject() -> Id {
        Id::derive("withheld", &[])
    }

    /// Declares those of the entries that no erasure accounts for.
    pub fn declare(tx: &Tx<'_>, bodiless: Vec<(Id, Header)>) -> Result<()> {
        let mut entries = Vec::new();
        for (id, header) in bodiless {
            if !erasure::covers(tx.db, id, &header)? {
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
    withheld: HashSet<Id>,
}

impl Absences {
    pub fn load(db: &Connection) -> Result<Self> {
        let declarations = record::current::<Withheld>(db, Withheld::subject())?;
        let withheld = declarations.into_iter().flat_map(|stored| stored.record.entries).collect();
        Ok(Self { withheld })
    }

    /// Whether this entry may be without its body.
    pub fn excuse(&self, db: &Connection, entry: &Entry) -> bool {
        self.withheld.contains(&entry.id())
            || erasure::covers(db, entry.id(), &entry.header).unwrap_or(false)
    }
}

/// Verifies every stored entry, excusing the bodies that are accounted for.
pub fn verify_store(store: &Store) -> Result<Verified> {
    store.read_afresh(|db| {
        let absences = Absences::load(db)?;
        Ok(baton_log::verify(db, |entry| absences.excuse(db, entry))?)
    })
}
