//! Showing the person the constraints and decisions that stand for a work item, and withdrawing them.

use baton_api::work::timeline::{GetStanding, RetireStatements, Standing};
use baton_api::work::{CarriedStatement, WorkSummary};
use baton_api::{Code, Error};

use super::oversight::summary;
use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Failure, Result};
use crate::subjects::work::correction::Correction;
use crate::subjects::work::standing::{self, Readable};
use crate::subjects::work::survey;

pub fn list(call: &Call, input: GetStanding) -> Result<Standing> {
    let work = WorkId::parse(&input.work_id)?;
    call.read_across(|gate| {
        let heads = survey::require(gate.db, work)?.head_ids();
        let readable = standing::readable(gate, &standing::inherited(gate.db, work, &heads)?)?;
        let statement = |Readable { at, author, text, .. }| CarriedStatement {
            kind: at.kind,
            text,
            agent: author,
        };
        Ok(Standing { statements: readable.into_iter().map(statement).collect() })
    })
}

/// Withdraws the quoted statements from each of the work item's latest checkpoints that has them. In a fork those
/// checkpoints are corrected one by one, because a correction that replaced them all would settle the fork.
pub fn retire(call: &Call, input: RetireStatements) -> Result<WorkSummary> {
    let work = WorkId::parse(&input.work_id)?;
    if input.quotations.is_empty() {
        return Err(Error::invalid("`quotations` is empty.", "Quote what to retire.").into());
    }
    call.write(move |tx| {
        let item = survey::require(tx.db, work)?;
        let mut unmatched = Vec::new();
        for head in item.head_ids() {
            let correction =
                Correction { retire: input.quotations.clone(), ..Correction::default() };
            match correction.append(tx, item.lead().ownership, vec![head]) {
                Err(Failure(error)) if error.code == Code::NotFound => unmatched.push(error),
                other => _ = other?,
            }
        }
        match unmatched.len() == item.heads.len() {
            true => Err(unmatched.remove(0).into()),
            false => tx.across(|gate| summary(gate, work)),
        }
    })
}
