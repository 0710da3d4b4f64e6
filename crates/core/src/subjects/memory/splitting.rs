//! Gives a split-off workspace its own copy of the current facts and cases. Nothing records which
//! folder they were about, so both projects keep them.

use std::collections::HashMap;

use baton_api::experience::RecordCase;
use baton_log::Id;

use super::FactId;
use super::copying;
use super::fact::Fact;
use super::records::{Aspect, Mark};
use super::standing::PRESENT;
use crate::kernel::record::{self, Revision};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Result, Tx};

pub fn copy_all(tx: &Tx<'_>, from: &[Id], to: Id) -> Result<()> {
    let sql = format!(
        "{} SELECT entry FROM standings WHERE workspace IN (SELECT unhex(value) FROM json_each(?)) AND may_hold",
        *PRESENT
    );
    let mut subjects = HashMap::new();
    for id in tx.db.column(&sql, [IdList(from)])? {
        if let Some(fact) = Fact::load(tx.db, id, None)?.filter(Fact::stands) {
            let subject = *subjects.entry(fact.header.subject).or_insert_with(Id::random);
            copy_fact(tx, &fact, subject, to)?;
        }
    }
    for id in copying::cases(tx.db)? {
        if let Some(case) = record::load::<RecordCase>(tx.db, id)?
            && from.contains(&case.header.workspace)
        {
            let revision = Revision::of(Id::random()).within(to);
            tx.append_as(case.header.agent, case.header.time(), revision, &case.record)?;
        }
    }
    Ok(())
}

/// Makes one copy for each period in which the fact still holds.
fn copy_fact(tx: &Tx<'_>, fact: &Fact, subject: Id, workspace: Id) -> Result<()> {
    for span in &fact.holds {
        let version = fact.copy_for(*span);
        let time = fact.reverified_at.unwrap_or(fact.header.time());
        let copy = tx.append_as(
            fact.header.agent,
            time,
            Revision::of(subject).within(workspace),
            &version,
        )?;
        if fact.pinned {
            Mark { fact: FactId(copy), mark: Aspect::Pinned(true) }.append(tx, workspace)?;
        }
    }
    Ok(())
}
