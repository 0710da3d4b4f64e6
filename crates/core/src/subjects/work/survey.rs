//! Summaries of many work items at once, read from the SQL views. They are enough to filter and
//! rank work items without loading any checkpoint from the log.

use baton_api::boundary::Permission;
use baton_api::work::Status;
use baton_log::Id;
use itertools::Itertools;
use rusqlite::{Connection, Params, Row};

use super::CheckpointId;
use super::WORKSPACE;
use crate::kernel::boundary::WorkId;
use crate::kernel::boundary::{Gate, Ownership};
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::kernel::{Result, agent};

#[derive(Debug, Clone)]
pub struct Head {
    pub ownership: Ownership,
    pub id: CheckpointId,
    /// The checkpoint that holds the notes: the one that this checkpoint restates, or else `id`.
    pub content: CheckpointId,
    pub author: Id,
    pub unix_ms: i64,
    pub status: Status,
    pub branch: Option<String>,
    pub worktree: Option<String>,
    is_archived: bool,
    pub is_blank: bool,
    /// The agent's working directory and the files that it worked on, one on each line.
    pub paths: String,
    /// Whether the work item has an earlier objective that was left unfinished for this
    /// checkpoint's objective.
    pub has_set_aside: bool,
    /// The session name. Like the other searched texts below, it is in lower case.
    session: String,
    /// The texts of the fields in [`SEARCHED`], in the same order.
    fields: Vec<Option<String>>,
    /// The objectives that earlier checkpoints state, with their authors: the one that this
    /// checkpoint inherits if it states none, and those that were left unfinished.
    stated: Vec<(String, Id)>,
}

/// The checkpoint fields that a query searches, under the names that sharing rules use to allow or
/// hide a field.
const SEARCHED: [&str; 5] =
    ["objective", "summary", "current_milestone", "next_action", "pending_work"];

impl Head {
    pub fn has_next_step(&self) -> bool {
        SEARCHED
            .iter()
            .zip(&self.fields)
            .any(|(name, text)| *name == "next_action" && text.is_some())
    }

    /// The texts of this checkpoint that the caller may search. Fields hidden from the caller are
    /// left out, since a match would reveal that they contain the word.
    pub fn searchable(&self, gate: &Gate<'_>) -> Vec<&str> {
        let Some(shown) = gate.would_show(self.ownership, self.author) else { return Vec::new() };
        let fields = SEARCHED.iter().zip(&self.fields).filter(|(name, _)| shown.includes(name));
        let stated = self.stated.iter().filter(|(_, author)| {
            gate.would_show(self.ownership, *author)
                .is_some_and(|shown| shown.includes("objective"))
        });
        fields
            .filter_map(|(_, text)| text.as_deref())
            .chain(stated.map(|(objective, _)| objective.as_str()))
            .chain([self.session.as_str()])
            .collect()
    }
}

impl TryFrom<&Row<'_>> for Head {
    type Error = rusqlite::Error;

    fn try_from(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self {
            ownership: Ownership { work: row.get(0)?, workspace: row.get(1)?, owner: row.get(2)? },
            id: row.get(3)?,
            author: row.get(4)?,
            unix_ms: row.get(5)?,
            status: row.get::<_, String>(6)?.parse().unwrap_or_default(),
            branch: row.get(7)?,
            worktree: row.get(8)?,
            session: row.get(9)?,
            content: row.get(10)?,
            is_archived: row.get(11)?,
            is_blank: row.get(12)?,
            stated: Vec::from_iter(
                row.get::<_, Option<String>>(13)?.zip(row.get::<_, Option<Id>>(14)?),
            ),
            paths: row.get(15)?,
            has_set_aside: row.get(16)?,
            fields: (17..17 + SEARCHED.len())
                .map(|column| row.get(column))
                .collect::<rusqlite::Result<_>>()?,
        })
    }
}

/// A work item, represented by its heads (the checkpoints that nothing replaces). They are sorted
/// for display only: unfinished before finished, then the person's correction before an agent's
/// checkpoint, then non-empty before empty, then newest first.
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

    pub fn has_set_aside(&self) -> bool {
        self.heads.iter().any(|head| head.has_set_aside)
    }

    pub fn head_ids(&self) -> Vec<CheckpointId> {
        self.heads.iter().map(|head| head.id).collect()
    }

    /// How many of the lower-case `words` occur in the parts of the work item that the caller may
    /// read.
    pub fn matches(&self, gate: &Gate<'_>, words: &[String]) -> usize {
        if words.is_empty() {
            return 0;
        }
        let texts = self.heads.iter().flat_map(|head| head.searchable(gate)).collect_vec();
        words.iter().filter(|word| texts.iter().any(|text| text.contains(word.as_str()))).count()
    }

    pub fn is_readable(&self, gate: &Gate<'_>) -> bool {
        self.heads.iter().all(|head| gate.allows(head.ownership, head.author, Permission::Read))
    }
}

pub fn words(query: Option<&str>) -> Result<Vec<String>> {
    let query = query.unwrap_or_default();
    baton_api::limits::NAME.check(query.len())?;
    Ok(query.to_lowercase().split_whitespace().map(str::to_owned).collect())
}

/// The unarchived work items that the caller may read, in the workspaces `within` or, if that is
/// `None`, in all workspaces.
pub fn readable(gate: &Gate<'_>, within: Option<&[Id]>) -> Result<Vec<Item>> {
    readable_among(gate, within, false)
}

/// Like [`readable`], but returns the archived work items instead if `archived` is true.
pub fn readable_among(gate: &Gate<'_>, within: Option<&[Id]>, archived: bool) -> Result<Vec<Item>> {
    let items = match within {
        Some(members) => select(gate.db, IN_WORKSPACES, [IdList(members)])?,
        None => select(gate.db, "true", [])?,
    };
    Ok(keep_readable(gate, items, within, archived))
}

/// Like [`readable`], but only the work items that are open or have an earlier objective left open. It does not read
/// the finished ones, which grow in number for ever.
pub fn unfinished(gate: &Gate<'_>, within: &[Id]) -> Result<Vec<Item>> {
    // A checkpoint that restates another has no status of its own, so it may be open too.
    let condition = format!(
        "work.subject IN (SELECT subject FROM view_checkpoints INDEXED BY view_checkpoints_open
             WHERE cached_is_head AND (status != 'done' OR has_set_aside OR content != entry))
         AND +{IN_WORKSPACES}"
    );
    let mut items = select(gate.db, &condition, [IdList(within)])?;
    items.retain(|item| item.is_open() || item.has_set_aside());
    Ok(keep_readable(gate, items, Some(within), false))
}

/// Whether every checkpoint that nothing replaces has `cached_is_head`. Others may have it too, such as one whose
/// successor came without its body.
pub fn heads_are_marked(db: &Connection) -> Result<bool> {
    let sql = "SELECT entry FROM view_checkpoints CROSS JOIN heads USING (subject, entry) WHERE cached_is_head IS NOT true";
    Ok(db.value::<Id>(sql, [])?.is_none())
}

/// Work that began in the workspaces `?1`, or that may have been moved there.
const IN_WORKSPACES: &str = "(work.workspace IN (SELECT unhex(value) FROM json_each(?1)) OR work.subject IN (SELECT work FROM view_moved_work))";

fn keep_readable(
    gate: &Gate<'_>,
    mut items: Vec<Item>,
    within: Option<&[Id]>,
    archived: bool,
) -> Vec<Item> {
    items.retain(|item| {
        within.is_none_or(|members| members.contains(&item.lead().ownership.workspace))
    });
    items.retain(|item| item.is_archived() == archived && item.is_readable(gate));
    items
}

/// The summary of one work item. `None` if the id is unknown or its latest checkpoints are erased.
pub fn item(db: &Connection, work: WorkId) -> Result<Option<Item>> {
    Ok(select(db, "work.subject = ?", [work])?.pop())
}

pub fn require(db: &Connection, work: WorkId) -> Result<Item> {
    Ok(item(db, work)?.ok_or_else(|| work.unknown())?)
}

fn select(db: &Connection, condition: &str, params: impl Params) -> Result<Vec<Item>> {
    let sql = format!(
        "SELECT work.subject, {WORKSPACE}, work.agent, head.entry, content.agent,
                coalesce(believed, head.time) AS written, content.status,
                content.branch, content.worktree, content.session, head.content,
                EXISTS (SELECT 1 FROM view_archived CROSS JOIN heads USING (subject, entry) WHERE checkpoint = head.entry),
                content.is_blank, stated.objective, stated.agent, content.paths, content.has_set_aside,
                content.objective, content.summary, content.milestone, content.next_step, content.pending
         FROM view_work work
         CROSS JOIN heads ON heads.subject = work.subject
         CROSS JOIN view_checkpoints head ON head.entry = heads.entry
         CROSS JOIN view_checkpoints content ON content.entry = head.content
         LEFT JOIN view_checkpoints stated ON stated.entry = content.objective_from
         LEFT JOIN misdated ON misdated.entry = head.entry
         WHERE {condition}
         ORDER BY work.subject, content.is_blank, written DESC, head.entry"
    );
    let mut heads = db.rows::<Head>(&sql, params)?;
    for head in heads.iter_mut().filter(|head| head.has_set_aside) {
        head.stated.extend(objectives_set_aside(db, head.content)?);
    }
    let person = agent::person();
    let order = |head: &Head| (head.status == Status::Done, head.author != person);
    let by_work = heads.into_iter().chunk_by(|head| head.ownership.work);
    let items = by_work.into_iter().map(|(_, heads)| heads.sorted_by_key(order).collect());
    Ok(items.map(|heads| Item { heads }).collect())
}

fn objectives_set_aside(db: &Connection, checkpoint: CheckpointId) -> Result<Vec<(String, Id)>> {
    let sql = "SELECT stated.objective, stated.agent FROM view_set_aside aside
               CROSS JOIN view_checkpoints last ON last.entry = aside.checkpoint
               CROSS JOIN view_checkpoints content ON content.entry = last.content
               CROSS JOIN view_checkpoints stated ON stated.entry = coalesce(content.objective_from, content.entry)
               WHERE aside.entry = ? AND stated.objective IS NOT NULL";
    db.rows(sql, [checkpoint])
}
