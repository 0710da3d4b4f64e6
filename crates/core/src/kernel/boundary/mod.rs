//! Context boundaries. A boundary is a logged, expiring permission for one agent to use another
//! agent's work.

pub mod audit;
mod gate;
mod outgoing;
pub mod policy;
mod projection;
mod screen;
mod validity;

use baton_api::boundary::Boundary;
use baton_log::{Header, Id, Migration};
use rusqlite::Connection;

pub use self::gate::{Gate, Ownership, delegations};
pub use self::outgoing::mask_reply;
pub use self::projection::{CONTINUE, Projection};
pub use self::screen::{Screen, as_shown};
pub use self::validity::{check_live, depend_on, end, load_as_party};
use crate::kernel::abbreviation::IdSource;
use crate::kernel::ids;
use crate::kernel::record::{Kind, Record};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Subject, agent};

ids::typed_id!(
/// The id of a work item. It is declared here because access between agents is checked for each
/// work item.
WorkId, "wk_", "work item", "`list_work` gives the ids.");
ids::typed_id!(BoundaryId, "cb_", "context boundary", "`baton audit` shows the boundaries in use.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_boundaries (entry BLOB PRIMARY KEY, subject BLOB, source BLOB, target BLOB, standing INTEGER, expires INTEGER);
            CREATE INDEX view_boundaries_by_target ON view_boundaries (target, standing, expires);
            CREATE TABLE view_sharing (entry BLOB, subject BLOB, switch BLOB, agent TEXT, enabled INTEGER);",
    migrations: &[Migration {
        name: "boundary/1",
        sql: "CREATE TABLE audit (time INTEGER NOT NULL, agent BLOB NOT NULL, operation TEXT NOT NULL, boundary BLOB,
                                  what TEXT NOT NULL);",
    }],
    kinds: &[Kind::of::<Boundary>(), Kind::of::<validity::Revocation>(), Kind::of::<policy::Switch>()],
    on_split: policy::copy_switch,
    operations: |router| {
        router.on(policy::set);
        router.on(audit::list);
    },
    restored_tables: &["audit"],
    ids: &[IdSource::of::<BoundaryId>("SELECT entry FROM view_boundaries")],
    erase: audit::forget_reads,
    on_revocation: validity::end_all_of,
    ..Subject::EMPTY
};

impl Record for Boundary {
    const KIND: &'static str = "boundary/1";
    const NOT_IMPORTED: Option<&'static str> = Some("context boundaries");

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        let (source, target) = (agent::id(&self.source), agent::id(&self.target));
        let row = (
            entry,
            header.subject,
            source,
            target,
            policy::is_standing(self),
            self.expiry.as_millisecond(),
        );
        db.run("INSERT INTO view_boundaries VALUES (?, ?, ?, ?, ?, ?)", row)
    }
}
