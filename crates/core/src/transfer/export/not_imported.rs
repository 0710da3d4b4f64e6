//! Summarises, for the import report, the records in someone else's export that are not imported.

use std::collections::BTreeMap;

use baton_log::Id;
use itertools::Itertools;

use crate::kernel::Result;
use crate::kernel::Subjects;
use crate::kernel::origin::Stores;
use crate::kernel::sql::Sql;
use crate::subjects::{constraint, memory};

/// Counts, by kind, the export's records that are not imported. Records that this store already has
/// are not counted.
pub fn counts(subjects: Subjects, stores: Stores<'_>) -> Result<BTreeMap<String, u64>> {
    let sql =
        "SELECT entry, kind FROM heads JOIN entries USING (entry) JOIN bodies USING (arrival)";
    let noun = |kind: &str| {
        subjects.kind(kind).map_or(Some("records of an unknown kind"), |kind| kind.not_imported)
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
