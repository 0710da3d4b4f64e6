//! Constraints are rules, for one workspace or for all, that agents' actions are checked against.
//! This module stores them and gives verdicts; `baton_guard` parses the rules and the actions.

mod action;
mod declare;
pub mod records;
mod rulebook;
mod rules_file;
pub mod ruling;
mod site;

#[cfg(test)]
mod tests;

use baton_api::constraint::{Constraint, ConstraintList, GetConstraints};
use baton_log::Id;
use rusqlite::Connection;

pub use self::action::Action;
pub use self::records::Rule;
use self::records::{Declaration, StatusChange};
pub use self::rulebook::{Knowledge, Rulebook, Rulebooks};
pub use self::rules_file::{RulesFile, move_rules_file};
pub use self::ruling::PARTIAL;
pub use self::site::Site;
use crate::kernel::abbreviation::IdSource;
use crate::kernel::boundary::as_shown;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::record::Kind;
use crate::kernel::{Call, Result, Subject, agent, ids};

ids::typed_id!(ConstraintId, "c_", "constraint", "`get_constraints` gives the ids.");

pub static SUBJECT: Subject = Subject {
    views: "CREATE TABLE view_constraints (entry BLOB PRIMARY KEY, subject BLOB, workspace BLOB, gist TEXT);
            CREATE TABLE view_constraint_switches (entry BLOB PRIMARY KEY) WITHOUT ROWID;",
    kinds: &[Kind::of::<Declaration>(), Kind::of::<StatusChange>()],
    operations: |router| {
        router.on(declare::declare);
        router.on(declare::set_status);
        router.on(list);
    },
    ids: &[
        IdSource::of::<ConstraintId>("SELECT subject FROM view_constraints"),
    ],
    on_open: |shared| {
        rules_file::keep_rules_file(&shared.store, &shared.environment.home)?;
        shared.keep_default::<Rulebooks>()
    },
    ..Subject::EMPTY
};

fn list(call: &Call, input: GetConstraints) -> Result<ConstraintList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let knowledge = call.shared.state::<Rulebooks>().knowledge(call);
    call.read(|db| {
        let mut rules = Rule::within(db, &Site::of(db, call)?.scope(), None)?;
        rules.retain(|rule| {
            rule.status == input.status.unwrap_or_default()
                && input
                    .constraint_type
                    .is_none_or(|wanted| wanted == rule.declared.record.constraint_type)
                && paging.after.as_ref().is_none_or(|after| rule.rank() < *after)
        });
        let rows = rules.iter().map(|rule| {
            Ok((
                rule.rank(),
                describe(db, call, rule, &knowledge.read_stored(&rule.declared.record))?,
            ))
        });
        let page = paging.fill(rules.len(), rows)?;
        Ok(ConstraintList {
            constraints: page.rows,
            left_out: page.left_out,
            next_cursor: page.next_cursor,
            notice: knowledge.notice.clone(),
        })
    })
}

fn describe(
    db: &Connection,
    call: &Call,
    rule: &Rule,
    read: &baton_guard::Rule,
) -> Result<Constraint> {
    let (header, declaration) = (&rule.declared.header, &rule.declared.record);
    let assertion = as_shown(call, rule.author(), &declaration.assertion);
    Ok(Constraint {
        constraint_id: rule.id().show(),
        constraint_type: declaration.constraint_type,
        // If the rule contains a secret, hide Baton's interpretation too. That splits the rule into
        // words, in which the secret could no longer be recognised and masked.
        reading: match assertion == declaration.assertion {
            true => read.reading(),
            false => "Not shown, since the rule holds a secret.".to_owned(),
        },
        assertion,
        severity: declaration.severity,
        status: rule.status,
        declared_by: agent::name(db, rule.author())?,
        created_at: header.time(),
        global: header.workspace == Id::NONE,
        understood: read.can_be_broken(),
    })
}
