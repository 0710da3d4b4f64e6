//! Granting and revoking boundaries, which are expiring rights to another agent's work. A
//! boundary's subject, source and permissions are decided here, and are not taken on trust from the
//! sender's request.

use baton_api::boundary::{
    Boundary, ContextRevoked, ContextShared, Mode, Permission, RevokeContext, Scope, ShareContext,
};
use baton_api::{Error, join_notices, limits};
use baton_log::Id;
use itertools::Itertools;

use super::read;
use crate::kernel::boundary;
use crate::kernel::boundary::BoundaryId;
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Projection, policy};
use crate::kernel::ids::TypedId;
use crate::kernel::record::Revision;
use crate::kernel::{Call, Result, agent, ids};
use crate::subjects::{approval, artefact, memory, session, work};

const DEFAULT_TTL_SECONDS: u64 = 60 * 60;
const LONGEST_TTL_SECONDS: u64 = 30 * 24 * 60 * 60;
const PROPOSING: &str = "With `propose` the target can answer by sharing work of its own. To continue yours, it needs `write`.";

pub fn share(call: &Call, input: ShareContext) -> Result<ContextShared> {
    limits::NOTE.check(serde_json::to_vec(&input)?.len())?;
    ids::check_name("purpose", &input.purpose)?;
    let ttl = input.ttl_seconds.unwrap_or(DEFAULT_TTL_SECONDS);
    if ttl > LONGEST_TTL_SECONDS {
        return Err(Error::invalid(
            "A boundary lasts 30 days at most.",
            "Give a smaller `ttl_seconds`.",
        )
        .into());
    }
    let mode = input.mode.unwrap_or(if input.approval_id.is_some() {
        Mode::ActionDelegation
    } else {
        Mode::ContextShare
    });
    let ShareContext { work_ids, session_ids, fact_ids, artefact_ids, approval_id, fields, .. } =
        input;
    let boundary = Boundary {
        subject: call.shared.environment.user_name.clone(),
        source: call.caller.name().to_owned(),
        target: agent::valid_name(&input.target_agent)?,
        scope: Scope {
            workspace_id: None,
            work_ids,
            session_ids,
            fact_ids,
            artefact_ids,
            approval_id,
            fields,
        },
        purpose: input.purpose.trim().to_lowercase(),
        permissions: permissions(mode, input.permissions)?,
        policy_refs: vec!["sender-request".to_owned()],
        expiry: call.expiry(ttl)?,
        mode,
    };
    check_shape(&boundary)?;

    call.write(move |tx| {
        agent::require_active(tx.db, &boundary.target)?;
        let (boundary, notice) = tx.across(|gate| {
            let boundary = within_senders_rights(gate, boundary)?;
            let notice = read::trial_read(gate, &boundary)?;
            Ok((boundary, notice))
        })?;
        let id = tx.append(Revision::of(Id::random()).within(tx.place.id), &boundary)?;
        let only_proposes = boundary.permissions.contains(&Permission::Propose)
            && !boundary.permissions.contains(&Permission::Write);
        let notice = join_notices([notice, only_proposes.then(|| PROPOSING.to_owned())]);
        Ok(ContextShared { boundary_id: BoundaryId(id).show(), boundary, notice })
    })
}

fn permissions(mode: Mode, asked: Vec<Permission>) -> Result<Vec<Permission>> {
    let is_delegation = mode == Mode::ActionDelegation;
    if asked.contains(&Permission::Execute) && !is_delegation {
        return Err(Error::denied(
            "Only an approved action can carry `execute`.",
            "Pass its `approval_id`.",
        )
        .into());
    }
    let implied =
        [Permission::Read].into_iter().chain(is_delegation.then_some(Permission::Execute));
    Ok(implied.chain(asked).unique().collect())
}

fn check_shape(Boundary { scope, mode, source, target, .. }: &Boundary) -> Result<()> {
    let names_nothing = Scope { fields: Vec::new(), ..scope.clone() } == Scope::default();
    let (cause, next_step) = match mode {
        Mode::AgentHandoff => {
            ("An AGENT_HANDOFF boundary is made by accepting a handoff.", "Call `create_handoff`.")
        }
        _ if names_nothing => (
            "The scope names nothing.",
            "Give work_ids, session_ids, fact_ids, artefact_ids or approval_id.",
        ),
        _ if source == target => ("The target is the sender.", "Name another agent."),
        _ if (*mode == Mode::ActionDelegation) != scope.approval_id.is_some() => (
            "ACTION_DELEGATION, and no other mode, carries an `approval_id`.",
            "Give both or neither.",
        ),
        _ => return Ok(()),
    };
    Err(Error::invalid(cause, next_step).into())
}

/// Refuses a request to share (a boundary) that gives more than the sender may give. Otherwise
/// returns it with its ids in canonical form, and expiring no later than the sender's own rights
/// do.
fn within_senders_rights(gate: &Gate<'_>, mut boundary: Boundary) -> Result<Boundary> {
    let (db, call) = (gate.db, gate.call);
    for work_id in boundary.scope.work_ids.clone() {
        let ownership = work::ownership(db, WorkId::parse(&work_id)?)?;
        if call.caller.is_person()
            || (ownership.owner == call.caller.id
                && gate.allows(ownership, ownership.owner, Permission::Read))
        {
            continue;
        }
        let is_as_wide = |held: &Boundary| {
            let has_same_limits =
                (&held.purpose, &held.scope.fields) == (&boundary.purpose, &boundary.scope.fields);
            held.scope.work_ids.contains(&ownership.work.show())
                && boundary
                    .permissions
                    .iter()
                    .chain([&Permission::Share])
                    .all(|needed| held.permissions.contains(needed))
                && (has_same_limits
                    || (Projection::Under(held).is_whole() && boundary.scope.fields.is_empty()))
        };
        let Some((id, _)) = gate.granted().find(|(_, held)| is_as_wide(held)) else {
            let cause = format!(
                "{work_id:.40} is another agent's work, and you hold no right to share this much of it."
            );
            return Err(Error::denied(cause, "Ask its owner or the person to share it.").into());
        };
        boundary::depend_on(db, &mut boundary, id)?;
    }

    let scope = &mut boundary.scope;
    scope.work_ids =
        scope.work_ids.iter().map(|id| WorkId::parse(id).map(|id| id.show())).try_collect()?;
    scope.fact_ids =
        scope.fact_ids.iter().map(|id| memory::require_shareable(db, call, id)).try_collect()?;
    scope.artefact_ids =
        scope.artefact_ids.iter().map(|id| artefact::require_own(db, call, id)).try_collect()?;
    scope.session_ids.iter().try_for_each(|name| session::state(db, call, name).map(drop))?;
    if let Some(approval_id) = &mut scope.approval_id {
        let approved = approval::require_delegable(db, call, approval_id)?;
        boundary.expiry = boundary.expiry.min(approved.expires_at);
        boundary.policy_refs.push(format!("approval:{}", approved.request_id));
        *approval_id = approved.request_id;
    }
    Ok(boundary)
}

pub fn revoke(call: &Call, input: RevokeContext) -> Result<ContextRevoked> {
    let id = BoundaryId::parse(&input.boundary_id)?;
    call.write(move |tx| {
        let stored = boundary::load_as_party(tx.db, tx, id)?;
        if policy::is_standing(&stored.record) {
            let next_step = "The person can end it with `baton sharing off`.";
            return Err(Error::denied(
                "A standing policy would mint that boundary again at once.",
                next_step,
            )
            .into());
        }
        boundary::end(tx, id)?;
        Ok(ContextRevoked { boundary_id: id.show(), revoked: true })
    })
}
