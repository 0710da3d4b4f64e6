//! Lists, in the person's review queue, handoffs that were accepted on two devices before those
//! synced. Whichever acceptance the person keeps, both agents keep their copies of the session state.

use baton_api::review::{ReviewAction, ReviewKind, ReviewSide};
use baton_api::{Code, Error, printable};
use baton_log::Id;

use super::Acceptance;
use super::AcceptanceId;
use super::HandoffId;
use super::ledger;
use crate::kernel::boundary::{self, Gate};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Stored;
use crate::kernel::review::{self, Description, QueueItem, Reviewer, Verdict};
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Tx, agent};
use crate::subjects::device;

pub struct AcceptedTwice;

impl Reviewer for AcceptedTwice {
    fn kind(&self) -> ReviewKind {
        ReviewKind::AcceptedTwice
    }

    fn actions(&self) -> &'static [ReviewAction] {
        &[ReviewAction::Keep]
    }

    fn find(&self, gate: &Gate<'_>) -> Result<Vec<QueueItem>> {
        let sql = "SELECT subject FROM view_acceptances GROUP BY subject HAVING count(*) > 1";
        let mut queue = Vec::new();
        for handoff in gate.db.column(sql, [])? {
            let acceptances = Acceptance::all_of(gate.db, handoff)?;
            let Some(last) = acceptances.iter().max_by_key(|one| one.header.unix_ms) else {
                continue;
            };
            let queued = QueueItem {
                kind: ReviewKind::AcceptedTwice,
                workspace: last.header.workspace,
                subject: handoff.0,
                records: acceptances.iter().map(|one| one.id).collect(),
                unix_ms: last.header.unix_ms,
            };
            if acceptances.len() > 1
                && !ledger::is_revoked(gate.db, handoff)?
                && !review::is_decided(gate.db, &queued)?
            {
                queue.push(queued);
            }
        }
        Ok(queue)
    }

    fn describe(&self, gate: &Gate<'_>, queued: &QueueItem) -> Result<Description> {
        let side = |Stored { id, header, record }: Stored<Acceptance>| {
            let device = device::device_name(gate.call, header.writer)?;
            let device = device.as_deref().unwrap_or("this device");
            Ok(ReviewSide {
                record_id: AcceptanceId(id).show(),
                agent: agent::name(gate.db, header.agent)?,
                device: None,
                created_at: header.time(),
                text: printable(&format!(
                    "Accepted on {device}, as the session {}",
                    record.session_id
                )),
            })
        };
        let acceptances = Acceptance::all_of(gate.db, HandoffId(queued.subject))?.into_iter();
        let handoff = HandoffId(queued.subject).show();
        Ok(Description {
            title: format!("Handoff {handoff}"),
            about_id: Some(handoff),
            sides: acceptances.map(side).collect::<Result<_>>()?,
        })
    }

    /// Keeps the chosen acceptance, and ends the other acceptors' access to the work items and
    /// artefacts.
    fn settle(&self, tx: &Tx<'_>, queued: &QueueItem, verdict: &Verdict) -> Result<Vec<Id>> {
        let acceptances = Acceptance::all_of(tx.db, HandoffId(queued.subject))?.into_iter();
        let mut others = acceptances.filter(|one| Some(one.id) != verdict.kept);
        others.try_for_each(|other| boundary::end(tx, other.record.boundary))?;
        Ok(Vec::new())
    }

    fn why_no_undo(&self) -> Option<Error> {
        let cause =
            "The other acceptor's right has been revoked, and a revocation is not taken back.";
        Some(Error::new(Code::Conflict, cause, "Make that agent a new handoff."))
    }
}
