//! Finds the known projects of which a folder without git may be a copy. A name or an instruction file proves too
//! little to join two projects, so the person is only told how to.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use baton_api::workspace::Lookalike;
use baton_log::Id;
use itertools::Itertools;
use rusqlite::Connection;

use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::workspace::{self, Joins, WorkspaceId};
use crate::kernel::{Call, Result};

const MOST_NAMED: usize = 3;

pub fn find(db: &Connection, call: &Call) -> Result<Vec<Lookalike>> {
    let Some(checkout) = call.place.checkout.as_ref().filter(|it| !it.is_git()) else {
        return Ok(Vec::new());
    };
    let (own_name, own_instructions) =
        (checkout.identity().name.to_lowercase(), checkout.instructions_hash());
    let joins = Joins::load(db)?;
    // Compare with all of a project's earlier names and instruction files, since the copy may be an old one.
    let mut likenesses = BTreeMap::<Id, (bool, bool)>::new();
    let sql = "SELECT subject, name, instructions FROM view_workspaces";
    for (id, name, instructions) in db.rows::<(Id, String, Option<String>)>(sql, [])? {
        let (same_name, same_instructions) =
            likenesses.entry(joins.representative(id)).or_default();
        *same_name |= name.to_lowercase() == own_name;
        *same_instructions |= instructions.is_some() && instructions == own_instructions;
    }

    let mut found = Vec::new();
    for (id, (same_name, same_instructions)) in
        likenesses.into_iter().filter(|(_, it)| it.0 || it.1)
    {
        let members = joins.members(id);
        if members.contains(&call.place.id)
            || !call.caller.may_enter(&members)
            || were_parted(db, &joins, &call.place.members, &members)?
            || !is_worth_linking(db, call, &members)?
        {
            continue;
        }
        found.push(Lookalike {
            workspace_id: WorkspaceId(id).show(),
            name: workspace::name(db, id)?,
            same_name,
            same_instructions,
            is_here: workspace::folders(db, &members)?.iter().any(|folder| folder.is_dir()),
        });
    }
    found.sort_by_key(|it| (Reverse((it.same_instructions, it.same_name)), it.is_here));
    found.truncate(MOST_NAMED);
    Ok(found)
}

/// Whether the person has said that two projects differ, by splitting them or by undoing a link.
fn were_parted(db: &Connection, joins: &Joins, ours: &[Id], theirs: &[Id]) -> Result<bool> {
    let links = db.rows::<(Id, Id)>("SELECT one, other FROM view_links WHERE NOT joined", [])?;
    let has_left = |ours: &[Id], theirs: &[Id]| {
        joins.split_off(theirs).iter().any(|id| ours.contains(id))
            || links.iter().any(|(one, other)| ours.contains(one) && theirs.contains(other))
    };
    Ok(has_left(ours, theirs) || has_left(theirs, ours))
}

fn is_worth_linking(db: &Connection, call: &Call, members: &[Id]) -> Result<bool> {
    let sql =
        "SELECT 1 FROM view_constraints WHERE workspace IN (SELECT unhex(value) FROM json_each(?))";
    let has_records = members.iter().map(|id| workspace::has_records(db, call, *id));
    Ok(has_records.process_results(|mut each| each.any(|has| has))?
        || db.value::<bool>(sql, [IdList(members)])?.is_some())
}
