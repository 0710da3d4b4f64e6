//! The autonomy contract: a list of the operations that the caller may and may not use. It is
//! computed with the same checks that authorize real calls, so the two cannot disagree.

use baton_api::Spec;
use baton_api::agent::{AutonomyContract, Contract, ContractRow, ContractSummary};
use itertools::Itertools;

use super::KeyId;
use crate::kernel::budget::Budget;
use crate::kernel::ids::TypedId;
use crate::kernel::{Call, Result};

pub fn contract(call: &Call, input: AutonomyContract) -> Result<Contract> {
    let caller = &call.caller;
    let row = |spec: &Spec| {
        let entry =
            if spec.in_workspace { caller.permit_entry(&call.place.members) } else { Ok(()) };
        let refusal = caller.permit(spec).and(entry.map_err(Into::into)).err();
        ContractRow {
            name: spec.name.to_owned(),
            allowed: refusal.is_none(),
            why_denied: refusal.map(|error| error.cause),
        }
    };
    // List MCP tools first, and denied ones before allowed ones, so that a reply cut to its token
    // budget keeps the rows that matter most.
    let rows = baton_api::operations().map(|spec| (spec.is_tool(), row(spec)));
    let rows = rows
        .sorted_by_key(|(is_tool, row)| (!is_tool, row.allowed))
        .map(|(_, row)| row)
        .collect_vec();
    let (total_tools, allowed) = (rows.len(), rows.iter().filter(|row| row.allowed).count());

    let capabilities =
        Budget::new(input.token_budget.filter(|budget| *budget > 0))?.fit(rows, |_, _| {})?;
    let returned = capabilities.len();
    Ok(Contract {
        agent: caller.name().to_owned(),
        key_id: caller.key.some().map(|key| KeyId(key).show()),
        capabilities,
        summary: ContractSummary {
            total_tools,
            returned,
            allowed,
            denied: total_tools - allowed,
            truncated_by_token_budget: returned < total_tools,
        },
    })
}
