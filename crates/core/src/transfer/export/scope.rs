//! Which entries an export includes in full. Every other entry is exported as a header only, so
//! that the hash chains still verify.

use std::collections::{HashMap, HashSet};

use baton_api::Error;
use baton_api::proof::Export;
use baton_log::{Header, Id};
use rusqlite::Connection;

use crate::kernel::boundary::WorkId;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::workspace::{self, Joins};
use crate::kernel::{Call, Failure, Result};
use crate::subjects::work;

pub enum Scope {
    Everything,
    /// One project, given as all of its workspace ids. `moved_work` has the present workspace of each work item that
    /// has moved to a split-off workspace.
    Workspace {
        members: Vec<Id>,
        moved_work: HashMap<Id, Id>,
    },
    Work(Id),
}

impl Scope {
    pub fn of(call: &Call, input: &Export) -> Result<Self> {
        match (&input.work_id, &input.project) {
            (Some(work), _) => Ok(Self::Work(WorkId::parse(work)?.0)),
            (None, None) => Ok(Self::Everything),
            (None, Some(name)) => match workspace::named(call, name, None)? {
                place if place.id == Id::NONE && name != "global" => {
                    let cause = format!("`{name:.200}` is not a project.");
                    Err(Error::invalid(cause, "Name a project's folder or id, or `global`.").into())
                }
                place => {
                    let sql =
                        "SELECT work, workspace FROM view_moved_work ORDER BY time, entry DESC";
                    let moved_work =
                        call.read(|db| db.rows::<(Id, Id)>(sql, []))?.into_iter().collect();
                    Ok(Self::Workspace { members: place.members, moved_work })
                }
            },
        }
    }

    pub fn name(&self) -> String {
        match self {
            Self::Everything => "everything".to_owned(),
            Self::Workspace { members, .. } => {
                workspace::show(members.first().copied().unwrap_or(Id::NONE))
            }
            Self::Work(work) => WorkId(*work).show(),
        }
    }

    pub fn owns(&self, header: &Header) -> bool {
        match self {
            Self::Everything => true,
            Self::Workspace { members, moved_work } => {
                members.contains(moved_work.get(&header.subject).unwrap_or(&header.workspace))
            }
            Self::Work(work) => header.subject == *work,
        }
    }

    /// The records outside the scope that are exported in full too, because the scope's entries refer to them: their
    /// agents, bearer keys and project.
    pub fn needs(&self, db: &Connection) -> Result<HashSet<Id>> {
        let members = match self {
            Self::Everything => return Ok(HashSet::new()),
            Self::Workspace { members, .. } => members.clone(),
            Self::Work(work) => {
                Joins::load(db)?.members(work::ownership(db, WorkId(*work))?.workspace)
            }
        };
        let links =
            "SELECT subject FROM view_links WHERE one IN (SELECT unhex(value) FROM json_each(?1))
                     AND other IN (SELECT unhex(value) FROM json_each(?1))";
        let mut needs = HashSet::from_iter(db.column::<Id>(links, [IdList(&members)])?);
        needs.extend(members);
        baton_log::for_each(db, |entry| {
            if self.owns(&entry.header) {
                needs.extend([entry.header.agent, entry.header.agent_key]);
            } else if needs.contains(&entry.header.subject) {
                needs.insert(entry.header.agent_key);
            }
            Ok::<_, Failure>(())
        })?;
        needs.remove(&Id::NONE);
        Ok(needs)
    }
}
