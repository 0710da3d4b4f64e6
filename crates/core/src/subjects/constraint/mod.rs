//! Constraints are rules, for one workspace or for all, that agents' actions are checked against.
//! This module stores them and gives verdicts; `baton_guard` parses the rules and the actions.

mod action;
mod declare;
mod disk;
pub mod firings;
pub mod records;
mod rulebook;
mod rules_file;
pub mod ruling;
mod site;

#[cfg(test)]
mod tests;

use baton_api::constraint::{Constraint, ConstraintList, Example, GetConstraints};
use baton_log::Id;
use rusqlite::Connection;

pub use self::action::Action;
pub use self::records::Rule;
use self::records::{Declaration, StatusChange};
pub use self::rulebook::{Knowledge, Rulebook, Rulebooks};
pub use self::rules_file::{RulesFile, move_rules_file};
pub use self::ruling::why_partial;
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
    migrations: &[firings::TABLE],
    restored_tables: &["constraint_firings"],
    kinds: &[Kind::of::<Declaration>(), Kind::of::<StatusChange>()],
    on_split: records::copy_rules,
    operations: |router| {
        router.on(declare::declare);
        router.on(declare::set_status);
        router.on(list);
    },
    ids: &[IdSource::of::<ConstraintId>("SELECT subject FROM view_constraints")],
    on_open: |shared| {
        rules_file::keep_rules_file(&shared.store, &shared.environment)?;
        shared.keep_default::<firings::Unsaved>()?;
        shared.keep_default::<Rulebooks>()
    },
    on_close: |shared| {
        firings::settle(shared);
        Ok(())
    },
    erase: firings::forget_actions,
    tidy: firings::forget_erased_rules,
    ..Subject::EMPTY
};

fn list(call: &Call, input: GetConstraints) -> Result<ConstraintList> {
    let paging = Paging::<String>::new(input.limit, input.cursor.as_deref())?;
    let knowledge = call.shared.state::<Rulebooks>().knowledge(call);
    firings::settle(&call.shared);
    call.read(|db| {
        let mut rules = Rule::within(db, &Site::of(db, call)?.scope(), None)?;
        rules.retain(|rule| {
            rule.status == input.status.unwrap_or_default()
                && input
                    .constraint_type
                    .is_none_or(|wanted| wanted == rule.declared.record.constraint_type)
                && paging.after.as_ref().is_none_or(|after| rule.rank() < *after)
        });
        let rows =
            rules.iter().map(|rule| Ok((rule.rank(), describe(db, call, rule, &knowledge)?)));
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
    knowledge: &Knowledge,
) -> Result<Constraint> {
    let (header, declaration) = (&rule.declared.header, &rule.declared.record);
    let read = knowledge.read_stored(declaration);
    let found = read.example(&knowledge.programs);
    let shown = |text: &String| as_shown(call, rule.author(), text);
    let mut texts =
        [&declaration.assertion].into_iter().chain(&declaration.stops).chain(&declaration.allows);
    // If the rule contains a secret, hide Baton's interpretation too. That splits the rule into
    // words, in which the secret could no longer be recognised and masked.
    let has_secret = texts.any(|text| shown(text) != *text);
    Ok(Constraint {
        constraint_id: rule.id().show(),
        constraint_type: declaration.constraint_type,
        reading: match has_secret {
            false => reading(&read, found.as_ref(), declaration.folder.as_deref()),
            true => "Not shown, since the rule holds a secret.".to_owned(),
        },
        assertion: shown(&declaration.assertion),
        severity: declaration.severity,
        status: rule.status,
        declared_by: agent::name(db, rule.author())?,
        created_at: header.time(),
        global: header.workspace == Id::NONE,
        understood: found.is_some(),
        example: found.filter(|_| !has_secret).map(example),
        stops: declaration.stops.iter().map(shown).collect(),
        allows: declaration.allows.iter().map(shown).collect(),
        folder: declaration.folder.clone(),
        fired: firings::of(db, call, rule.id())?,
    })
}

/// How Baton interprets a rule, with an example command that breaks it, in sentences for its
/// author.
pub fn reading(
    rule: &baton_guard::Rule,
    example: Option<&baton_guard::Example>,
    folder: Option<&str>,
) -> String {
    let scope = folder.map(|folder| format!(" It holds only in `{folder}`.")).unwrap_or_default();
    let evidence = match example {
        Some(it) => format!(" For example, it stops `{}` and lets `{}` pass.", it.stops, it.allows),
        None if rule.can_be_broken() => {
            " But Baton could not show it stopping all of that.".to_owned()
        }
        None => String::new(),
    };
    rule.reading() + &scope + &evidence
}

pub fn example(baton_guard::Example { stops, allows }: baton_guard::Example) -> Example {
    Example { stops, allows }
}
