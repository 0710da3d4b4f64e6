//! The state of many work items at once, from the views alone: enough to filter and rank them before any is read.

use baton_api::boundary::Permission;
use baton_api::work::Status;
use baton_log::Id;
use itertools::Itertools;
use rusqlite::{Connection, Params, Row};

use crate::boundary::{Gate, Holding};
use crate::sql::{IdList, Sql};
use crate::{Result, ids};

#[derive(Debug, Clone)]
pub struct Head {
    pub holding: Holding,
    pub id: Id,
    /// The checkpoint that it restates, or itself.
    pub content: Id,
    pub author: Id,
    pub unix_ms: i64,
    pub status: Status,
    pub branch: Option<String>,
    pub worktree: Option<String>,
    is_archived: bool,
    pub is_blank: bool,
    /// In lower case.
    words: String,
}

impl TryFrom<&Row<'_>> for Head {
    type Error = rusqlite::Error;

    fn try_from(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            holding: Holding { work: row.get(0)?, workspace: row.get(1)?, owner: row.get(2)? },
            id: row.get(3)?,
            author: row.get(4)?,
            unix_ms: row.get(5)?,
            status: row.get::<_, String>(6)?.parse().unwrap_or_default(),
            branch: row.get(7)?,
            worktree: row.get(8)?,
            words: row.get(9)?,
            content: row.get(10)?,
            is_archived: row.get(11)?,
            is_blank: row.get(12)?,
        })
    }
}

/// A work item's heads: unfinished ones first, then those that say something, then the newest.
/// That order is for showing them, and retires none.
#[derive(Debug, Clone)]
pub struct Item {
    pub heads: Vec<Head>,
}

impl Item {
    pub fn lead(&self) -> &Head {
        &self.heads[0]
    }

    pub fn is_open(&self) -> bool {
        self.lead().status != Status::Done
    }

    pub fn is_archived(&self) -> bool {
        self.heads.iter().all(|head| head.is_archived)
    }

    pub fn head_ids(&self) -> Vec<Id> {
        self.heads.iter().map(|head| head.id).collect()
    }

    /// How many of `words`, which are in lower case, occur in it.
    pub fn matches(&self, words: &[String]) -> usize {
        words.iter().filter(|word| self.heads.iter().any(|head| head.words.contains(*word))).count()
    }

    pub fn is_readable(&self, gate: &Gate<'_>) -> bool {
        self.heads.iter().all(|head| gate.allows(head.holding, head.author, Permission::Read))
    }
}

pub fn words(query: Option<&str>) -> Result<Vec<String>> {
    let query = query.unwrap_or_default();
    baton_api::limits::NAME.check(query.len())?;
    Ok(query.to_lowercase().split_whitespace().map(str::to_owned).collect())
}

/// The work that the caller may read in one project, or in all, but for what is archived.
pub fn readable(gate: &Gate<'_>, within: Option<&[Id]>) -> Result<Vec<Item>> {
    readable_among(gate, within, false)
}

/// As [`readable`], among either the archived work or the rest.
pub fn readable_among(gate: &Gate<'_>, within: Option<&[Id]>, archived: bool) -> Result<Vec<Item>> {
    let mut items = match within {
        Some(members) => select(
            gate.db,
            "work.workspace IN (SELECT unhex(value) FROM json_each(?))",
            [IdList(members)],
        )?,
        None => select(gate.db, "true", [])?,
    };
    items.retain(|item| item.is_archived() == archived && item.is_readable(gate));
    Ok(items)
}

/// `None` if the work has no head left to read.
pub fn item(db: &Connection, work: Id) -> Result<Option<Item>> {
    Ok(select(db, "work.subject = ?", [work])?.pop())
}

pub fn require(db: &Connection, work: Id) -> Result<Item> {
    Ok(item(db, work)?.ok_or_else(|| ids::WORK.unknown(work))?)
}

fn select(db: &Connection, condition: &str, params: impl Params) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT work.subject, work.workspace, work.agent, head.entry, content.agent, head.time, content.status,
                content.branch, content.worktree, concat_ws(' ', content.words, stated.objective), head.content,
                EXISTS (SELECT 1 FROM view_archived CROSS JOIN heads USING (subject, entry) WHERE checkpoint = head.entry),
                content.is_blank
         FROM view_work work
         CROSS JOIN heads ON heads.subject = work.subject
         CROSS JOIN view_checkpoints head ON head.entry = heads.entry
         CROSS JOIN view_checkpoints content ON content.entry = head.content
         LEFT JOIN view_checkpoints stated ON stated.entry = content.objective_from
         WHERE {condition}
         ORDER BY work.subject, content.status = 'done', content.is_blank, head.time DESC, head.entry"
    );
    let by_work = db.rows::<Head>(&sql, params)?.into_iter().chunk_by(|head| head.holding.work);
    Ok(by_work.into_iter().map(|(_, heads)| Item { heads: heads.collect() }).collect())
}
