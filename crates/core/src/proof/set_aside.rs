//! Summarises, for the import report, the records in someone else's export that are not imported.

use std::collections::BTreeMap;

use baton_log::Id;
use itertools::Itertools;

use crate::origin::Stores;
use crate::sql::Sql;
use crate::{Result, constraint, memory, record};

/// The report's names for the entry kinds that a person may miss. Other known kinds are either
/// imported or internal bookkeeping.
const NOUNS: [(&str, &str); 17] = [
    ("agent/1", "grants"),
    ("key/1", "keys"),
    ("key-revoked/1", "revocations"),
    ("sharing/1", "sharing settings"),
    ("boundary/1", "context boundaries"),
    ("constraint/1", "rules"),
    ("constraint-status/1", "rule suspensions"),
    ("approval/1", "approvals"),
    ("release/1", "releases from quarantine"),
    ("erase/1", "erasures"),
    ("review/1", "review decisions"),
    ("fact-mark/1", "pins and other marks"),
    ("workspace-link/1", "workspace links"),
    ("session/1", "sessions"),
    ("artefact/1", "artefacts"),
    ("handoff/1", "handoffs"),
    ("observation/1", "observations"),
];

/// Counts, by kind, the export's records that are not imported. Records that this store already has
/// are not counted.
pub fn counts(stores: Stores<'_>) -> Result<BTreeMap<String, u64>> {
    let sql =
        "SELECT entry, kind FROM heads JOIN entries USING (entry) JOIN bodies USING (arrival)";
    let noun = |kind: &str| match NOUNS.iter().find(|(name, _)| *name == kind) {
        Some((_, noun)) => Some(*noun),
        None => record::kind(kind).is_none().then_some("records of an unknown kind"),
    };
    let heads = stores.theirs.rows::<(Id, String)>(sql, [])?;
    let private = memory::copying::private_facts(stores.theirs)?;
    let records = heads.iter().filter_map(|(id, kind)| Some((*id, noun(kind)?)));
    let mut counts = BTreeMap::new();
    for (id, noun) in records.chain(private.into_iter().map(|id| (id, "private facts"))) {
        if baton_log::arrival(stores.ours, id)?.is_none() {
            *counts.entry(noun.to_owned()).or_default() += 1;
        }
    }
    Ok(counts)
}

/// The text of the export's active constraints that this store lacks.
pub fn rules(stores: Stores<'_>) -> Result<Vec<String>> {
    let workspaces = stores.theirs.column("SELECT DISTINCT workspace FROM view_constraints", [])?;
    let mut rules = Vec::new();
    for rule in constraint::Rule::within(stores.theirs, &workspaces, None)? {
        if rule.is_active() && baton_log::arrival(stores.ours, rule.declared.id)?.is_none() {
            rules.push(rule.declared.record.assertion);
        }
    }
    Ok(rules.into_iter().unique().collect())
}
