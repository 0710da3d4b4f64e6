//! `baton work finish` and `baton work archive`, for one work item or for many.

use std::collections::BTreeSet;

use baton_api::oversight::{ArchiveWork, CorrectWork};
use baton_api::review::{ListReviews, ReviewKind};
use baton_api::work::{GetWork, ListWork, Status, WorkList, WorkSummary};
use baton_api::{Error, Result};

use crate::console::{Console, Outcome, count};

#[derive(clap::Args)]
#[group(skip)]
#[command(group = clap::ArgGroup::new("which").required(true).multiple(true))]
pub struct Selection {
    /// The work items' ids
    #[arg(group = "which", conflicts_with_all = ["min_age", "landed", "agent", "all_workspaces"])]
    work_id: Vec<String>,
    /// All unfinished work left alone for this long, such as 14d
    #[arg(long, group = "which", value_name = "AGE", value_parser = super::seconds)]
    min_age: Option<u64>,
    /// All work that has nothing pending, and whose changes are on the default branch
    #[arg(long, group = "which")]
    landed: bool,
    /// All unfinished work with a latest checkpoint by this agent
    #[arg(long, group = "which", value_name = "NAME")]
    agent: Option<String>,
    /// Look in every workspace
    #[arg(long)]
    all_workspaces: bool,
    /// Go ahead with all that the options select. Without this, they are only listed
    #[arg(long, short)]
    yes: bool,
}

pub fn finish(console: &Console, selection: Selection) -> Outcome {
    selection.apply(console, "Finished", false, |work| {
        console.call(&CorrectWork {
            supersedes: work.heads,
            finish: true,
            ..CorrectWork::default()
        })
    })
}

pub fn archive(console: &Console, selection: Selection, undo: bool) -> Outcome {
    let done = if undo { "Brought back" } else { "Archived" };
    selection.apply(console, done, undo, |work| {
        console.call(&ArchiveWork { work_id: work.work_id, archived: !undo })
    })
}

impl Selection {
    /// Applies `change` to each selected work item. All are looked up first, so that a mistyped id
    /// changes nothing.
    fn apply(
        self,
        console: &Console,
        done: &str,
        among_archived: bool,
        change: impl Fn(WorkSummary) -> Result<WorkSummary>,
    ) -> Outcome {
        let is_filtered = self.work_id.is_empty();
        let selected = match is_filtered {
            true => self.matching(console, among_archived)?,
            false => self.named(console)?,
        };
        if is_filtered && !self.yes && !selected.is_empty() {
            let cause =
                format!("This would change {}.", count(selected.len(), "work item", "work items"));
            let list = WorkList {
                work: selected,
                pending_approvals: None,
                left_out: 0,
                next_cursor: None,
            };
            console.tell(&super::list(&list));
            return Err(Error::invalid(cause, "Add --yes to go ahead."));
        }
        let changed = selected.into_iter().map(change).collect::<Result<Vec<_>>>()?;
        let line = |work: &WorkSummary| format!("{done} {}.", work.work_id);
        match changed.as_slice() {
            [only] if self.work_id.len() == 1 => console.show(only, line),
            [] => console.show(&changed, |_| "No work matches.".to_owned()),
            all => console.show(&changed, |_| Vec::from_iter(all.iter().map(line)).join("\n")),
        }
    }

    fn named(&self, console: &Console) -> Result<Vec<WorkSummary>> {
        let (mut named, mut seen) = (Vec::new(), BTreeSet::new());
        for id in &self.work_id {
            let work =
                console.call(&GetWork { work_id: id.clone(), limit: Some(1), cursor: None })?.work;
            named.extend(seen.insert(work.work_id.clone()).then_some(work));
        }
        Ok(named)
    }

    fn matching(&self, console: &Console, archived: bool) -> Result<Vec<WorkSummary>> {
        let mut matching = all_pages(|cursor| {
            let page = console.call(&ListWork {
                agent: self.agent.clone(),
                min_age_seconds: self.min_age,
                all_workspaces: self.all_workspaces,
                archived,
                limit: Some(usize::MAX),
                cursor,
                ..ListWork::default()
            })?;
            Ok((page.work, page.next_cursor))
        })?;
        matching.retain(|work| work.status != Status::Done);
        if self.landed {
            let landed = all_pages(|cursor| {
                let mut input =
                    ListReviews { limit: Some(usize::MAX), cursor, ..ListReviews::default() };
                input.kind = Some(ReviewKind::LandedWork);
                console.call(&input).map(|page| (page.items, page.next_cursor))
            })?;
            let landed = BTreeSet::from_iter(landed.into_iter().filter_map(|item| item.about_id));
            matching.retain(|work| landed.contains(&work.work_id));
        }
        Ok(matching)
    }
}

/// Follows a list's cursors to its end.
fn all_pages<T>(
    page: impl Fn(Option<String>) -> Result<(Vec<T>, Option<String>)>,
) -> Result<Vec<T>> {
    let (mut rows, mut cursor) = page(None)?;
    while cursor.is_some() {
        let (more, next) = page(cursor)?;
        rows.extend(more);
        cursor = next;
    }
    Ok(rows)
}
