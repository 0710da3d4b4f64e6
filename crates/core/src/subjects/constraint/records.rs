//! The two kinds of log entry that make up a rule: its declaration (text and severity), and its
//! status (active or suspended).

use std::cmp::Reverse;

use baton_api::constraint::{ConstraintStatus, ConstraintType, Severity};
use baton_log::{Header, Id};
use itertools::Itertools;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::ConstraintId;
use crate::kernel::Tx;
use crate::kernel::record::Restore;
use crate::kernel::record::Revision;
use crate::kernel::record::{self, Record, Stored};
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Result, agent};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Declaration {
    pub constraint_type: ConstraintType,
    pub assertion: String,
    pub severity: Severity,
    /// Commands that break the rule, whatever its text says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stops: Vec<String>,
    /// Commands that do not break the rule, whatever its text says.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allows: Vec<String>,
    /// The sub-folder of the project to which the rule is limited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
}

/// A rule's text in a normal form, without the differences that do not change its meaning.
pub fn normalised(assertion: &str) -> String {
    assertion.trim_end_matches(['.', '!']).to_lowercase().split_whitespace().join(" ")
}

impl Declaration {
    /// The rule's text in normalised form, for recognising two declarations of the same rule.
    pub fn normalised_text(&self) -> String {
        match self.constraint_type {
            ConstraintType::ShellPattern => format!("/{}/", self.assertion),
            _ => normalised(&self.assertion),
        }
    }
}

impl Record for Declaration {
    const KIND: &'static str = "constraint/1";
    const NOT_IMPORTED: Option<&'static str> = Some("rules");
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn outlasts_restore(&self, db: &Connection, rule: Id) -> Result<bool> {
        is_in_force(db, rule)
    }

    fn project(&self, db: &Connection, entry: Id, header: &Header) -> Result<()> {
        db.run(
            "INSERT INTO view_constraints VALUES (?, ?, ?, ?)",
            (entry, header.subject, header.workspace, self.normalised_text()),
        )
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct StatusChange {
    pub status: ConstraintStatus,
}

impl Record for StatusChange {
    const KIND: &'static str = "constraint-status/1";
    const NOT_IMPORTED: Option<&'static str> = Some("rule suspensions");
    const ERASABLE: bool = false;
    const ON_RESTORE: Option<Restore> = Some(Restore::Withdrawal);

    fn outlasts_restore(&self, db: &Connection, rule: Id) -> Result<bool> {
        is_in_force(db, rule)
    }

    fn project(&self, db: &Connection, entry: Id, _: &Header) -> Result<()> {
        db.run("INSERT INTO view_constraint_switches VALUES (?)", [entry])
    }
}

/// A rule's current declaration and status.
pub struct Rule {
    pub declared: Stored<Declaration>,
    pub status: ConstraintStatus,
    /// Whether the person, and not an agent, set `status`.
    pub is_set_by_person: bool,
}

impl Rule {
    /// Loads a rule. If devices changed it independently, the person's change wins over an agent's,
    /// and otherwise the stricter change wins.
    pub fn load(db: &Connection, id: ConstraintId) -> Result<Option<Self>> {
        let person = agent::person();
        let declared = record::current::<Declaration>(db, id)?
            .into_iter()
            .max_by_key(|stored| (stored.header.agent == person, stored.record.severity));
        let change = record::current::<StatusChange>(db, id)?.into_iter().max_by_key(|stored| {
            (stored.header.agent == person, stored.record.status == ConstraintStatus::Active)
        });
        Ok(declared.map(|declared| Self {
            declared,
            status: change.as_ref().map(|change| change.record.status).unwrap_or_default(),
            is_set_by_person: change.is_some_and(|change| change.header.agent == person),
        }))
    }

    /// The rules of the workspaces in `scope`, most severe first and then newest first. If a
    /// normalised text is given, only rules with that text are returned.
    pub fn within(
        db: &Connection,
        scope: &[Id],
        normalised_text: Option<&str>,
    ) -> Result<Vec<Self>> {
        let sql = "SELECT DISTINCT subject FROM view_constraints
                   WHERE workspace IN (SELECT unhex(value) FROM json_each(?)) AND gist = coalesce(?, gist)";
        let ids = db.column(sql, (IdList(scope), normalised_text))?.into_iter();
        let mut rules: Vec<Self> =
            ids.filter_map(|id| Self::load(db, id).transpose()).try_collect()?;
        rules.sort_by_cached_key(|rule| Reverse(rule.rank()));
        Ok(rules)
    }

    /// The workspaces that have at least one rule.
    pub fn workspaces(db: &Connection) -> Result<Vec<Id>> {
        db.column("SELECT DISTINCT workspace FROM view_constraints", [])
    }

    pub fn id(&self) -> ConstraintId {
        ConstraintId(self.declared.header.subject)
    }

    pub fn author(&self) -> Id {
        self.declared.header.agent
    }

    pub fn severity(&self) -> Severity {
        self.declared.record.severity
    }

    pub fn is_active(&self) -> bool {
        self.status == ConstraintStatus::Active
    }

    /// The rule's sort key in lists (severity, then time, then id), which is also the pagination
    /// cursor.
    pub fn rank(&self) -> String {
        format!("{}.{:015}.{}", self.severity() as u8, self.declared.header.unix_ms, self.id().0)
    }
}

/// An active rule, reduced to the fields that checking an action needs.
#[derive(Clone, Serialize, Deserialize)]
pub struct ActiveRule {
    pub id: ConstraintId,
    pub workspace: Id,
    pub author: Id,
    pub declaration: Declaration,
}

impl ActiveRule {
    /// The active rules of these workspaces, most severe first.
    pub fn within(db: &Connection, scope: &[Id]) -> Result<Vec<Self>> {
        let active = Rule::within(db, scope, None)?.into_iter().filter(Rule::is_active);
        let in_force = active.map(|rule| Self {
            id: rule.id(),
            workspace: rule.declared.header.workspace,
            author: rule.author(),
            declaration: rule.declared.record,
        });
        Ok(in_force.collect())
    }
}

fn is_in_force(db: &Connection, rule: Id) -> Result<bool> {
    Ok(Rule::load(db, ConstraintId(rule))?.is_some_and(|rule| rule.is_active()))
}

/// Gives a split-off workspace its own copy of each rule, under the same author and with the same status.
pub fn copy_rules(tx: &Tx<'_>, from: &[Id], to: Id) -> Result<()> {
    for Rule { declared, status, is_set_by_person } in Rule::within(tx.db, from, None)? {
        let (id, author) = (Id::random(), declared.header.agent);
        tx.append_as(
            author,
            declared.header.time(),
            Revision::of(id).within(to),
            &declared.record,
        )?;
        if is_set_by_person || status != ConstraintStatus::default() {
            let setter = if is_set_by_person { agent::person() } else { author };
            tx.append_as(setter, tx.now, Revision::of(id).within(to), &StatusChange { status })?;
        }
    }
    Ok(())
}
