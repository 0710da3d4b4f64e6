//! Handoffs. An agent packs a session's state and its work into a signed envelope, which another
//! agent can accept exactly once.

mod acceptance;
mod accepted_twice;
pub mod arrivals;
pub mod envelope;
pub mod keys;
pub mod ledger;
mod payload;

use baton_log::Migration;

pub use self::acceptance::{Acceptance, BOUNDARY_LIFETIME};
use self::accepted_twice::AcceptedTwice;
use self::envelope::Envelope;
pub use self::ledger::waiting;
pub use self::payload::Payload;
use crate::kernel::Expiring;
use crate::kernel::Subject;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::ids;
use crate::kernel::record::{Kind, Record};

ids::typed_id!(HandoffId, "ho_", "handoff", "Use the id that `create_handoff` gave the sender.");
ids::typed_id!(AcceptanceId, "ha_", "acceptance", "`baton review show` gives the ids.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_handoffs (subject BLOB, entry BLOB, workspace BLOB, source BLOB, target TEXT, time INTEGER,
                expires INTEGER, PRIMARY KEY (subject, entry)) WITHOUT ROWID;
            CREATE INDEX view_handoffs_by_expiry ON view_handoffs (expires);
            CREATE TABLE view_handed_work (work BLOB, entry BLOB, PRIMARY KEY (work, entry)) WITHOUT ROWID;
            CREATE INDEX view_handed_work_by_entry ON view_handed_work (entry);
            CREATE TABLE view_acceptances (subject BLOB, entry BLOB, PRIMARY KEY (subject, entry)) WITHOUT ROWID;",
    migrations: &[Migration {
        name: "handoff/1",
        sql: "CREATE TABLE handoff_keys (key BLOB NOT NULL UNIQUE);",
    }, arrivals::MIGRATION],
    kinds: &[Kind::of::<Envelope>(), Kind::of::<Acceptance>(), Kind::of::<ledger::Revocation>()],
    operations: |router| {
        router.on(ledger::list);
        router.on(ledger::get);
        router.on(ledger::revoke);
        router.on(keys::rotate);
    },
    restored_tables: &["handoff_keys"],
    ids: &[IdSource::of::<HandoffId>("SELECT subject FROM view_handoffs")],
    reviewers: &[&AcceptedTwice],
    expiring: Some(Expiring::Entries { find: |tx| ledger::expired(tx.db, tx.now) }),
    ..Subject::EMPTY
};

pub const ENVELOPE_KIND: &str = Envelope::KIND;
