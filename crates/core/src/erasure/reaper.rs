//! The reaper. Expiry is applied on reading; the bytes go later, so that a wrong clock destroys nothing at once.

use baton_api::erasure::{Tidied, Tidy};
use baton_log::Id;
use jiff::SignedDuration;

use super::Erasure;
use crate::sql::Sql;
use crate::{Call, Result, artefact, session};

const GRACE: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A client retries within moments, and a run rarely outlives a month.
const REQUESTS_KEPT: SignedDuration = SignedDuration::from_hours(24);
const READ_MARKS_KEPT: SignedDuration = SignedDuration::from_hours(30 * 24);

pub fn tidy(call: &Call, _: Tidy) -> Result<Tidied> {
    call.shared.salience.save(&call.shared.store)?;
    let tidied = call.write(|tx| {
        let before = |age: SignedDuration| (tx.now - age).as_millisecond();
        tx.db.run("DELETE FROM requests WHERE time < ?", [before(REQUESTS_KEPT)])?;
        tx.db.run("DELETE FROM read_marks WHERE time < ?", [before(READ_MARKS_KEPT)])?;

        let mut entries = session::spent_versions(tx.db, before(GRACE))?;
        entries.extend(artefact::spent(tx.db, before(GRACE))?);
        let erasure = Erasure { entries, ..Erasure::default() };
        if !erasure.entries.is_empty() {
            erasure.carry_out(tx, Id::NONE)?;
        }
        Ok(Tidied { entries_erased: erasure.entries.len() })
    })?;
    artefact::sweep(call)?;
    Ok(tidied)
}
