//! Unfinished tasks in the projects inside and around the caller's: the repositories of a plain
//! folder, a repository's submodules, and the other way round.

use std::cmp::Reverse;
use std::path::PathBuf;

use baton_workspace::{Checkout, quote_path};
use itertools::Itertools;

use super::layout::{Section, Urgency};
use super::{choice, other_tasks, resume};
use crate::kernel::workspace::{self, neighbours};
use crate::kernel::{Call, Result};
use crate::subjects::conversation::{self, Sources};
use crate::subjects::work::survey;

/// Only the most recently active projects are looked into, since each may cost a run of git.
const PROJECTS_READ: usize = 4;
const TASKS_NAMED: usize = 2;

/// A neighbouring project that has unfinished tasks.
pub struct Nearby {
    /// The caller's call, made in that project.
    pub call: Call,
    pub folder: PathBuf,
    pub is_inside: bool,
    /// A line for each of the project's most relevant tasks.
    lines: Vec<String>,
}

impl Nearby {
    /// Finds the neighbouring projects that have unfinished tasks, most recently active first. Only
    /// tasks that match `query` count.
    pub fn find(call: &Call, sources: &Sources, query: Option<&str>) -> Result<Vec<Self>> {
        let Some(own) = &call.place.checkout else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        for folder in active_folders(call, own)? {
            let Some(there) = neighbours::enter(call, &folder)? else { continue };
            let is_inside = folder.starts_with(&own.root);
            // The session files of projects inside the caller's folder have just been read, along
            // with those of the caller's project.
            let is_unread =
                !is_inside && there.place.checkout.as_ref().is_some_and(Checkout::is_git);
            let there = there.with_one_git_status();
            let there = if is_unread {
                resume::catch_up(&there, sources)
            } else {
                resume::register_sources(&there)
            }?;
            let lines: Vec<String> = there.read_across(|gate| {
                let tasks = choice::choose(gate, sources, query)?.unfinished;
                tasks.iter().take(TASKS_NAMED).map(|task| other_tasks::line(gate, task)).collect()
            })?;
            if !lines.is_empty() {
                found.push(Self { call: there, folder, is_inside, lines });
            }
        }
        Ok(found)
    }

    pub fn name(&self) -> String {
        quote_path(&self.folder.to_string_lossy())
    }

    pub fn section(&self) -> Section {
        let side = if self.is_inside { "inside" } else { "around" };
        let title =
            format!("Open in {}, a project {side} this one; resume by work_id", self.name());
        Section::quoted(title, Urgency::Useful, &self.lines)
    }

    /// Removes from `all` and returns the project to use in place of the caller's, when the
    /// caller's folder is not a repository: the most recently active repository inside it.
    pub fn take_stand_in(call: &Call, all: &mut Vec<Self>) -> Option<Self> {
        let is_plain = call.place.checkout.as_ref().is_some_and(|it| !it.is_git());
        all.iter().position(|it| is_plain && it.is_inside).map(|index| all.remove(index))
    }
}

/// The folders of the projects inside or around the caller's that have open work or recent
/// conversations.
fn active_folders(call: &Call, own: &Checkout) -> Result<Vec<PathBuf>> {
    let (conversations, mut registered) = call.read(|db| {
        Ok((conversation::active_projects(db, call)?, neighbours::registered(db, own)?))
    })?;
    // A clone of the caller's own project is no neighbour, wherever it lies.
    let own_clones =
        registered.extract_if(.., |(_, ids)| ids.contains(&call.place.id)).collect_vec();
    let mut active =
        conversations.into_iter().map(|(folder, time)| (PathBuf::from(folder), time)).collect_vec();
    active.retain(|(it, _)| {
        neighbours::is_neighbour(own, it) && own_clones.iter().all(|(clone, _)| clone != it)
    });
    if !registered.is_empty() {
        let ids = registered.iter().flat_map(|(_, ids)| ids).copied().collect_vec();
        let items = call.read_across(|gate| survey::unfinished(gate, &ids))?;
        for head in items.iter().filter(|item| item.is_open()).map(survey::Item::lead) {
            let project =
                registered.iter().find(|(_, ids)| ids.contains(&head.ownership.workspace));
            active.extend(project.map(|(folder, _)| (folder.clone(), head.unix_ms)));
        }
    }
    // An enclosing repository's session files may not have been read yet.
    let parent = own.root.parent().and_then(|it| workspace::checkout_at(call, it));
    active.extend(
        parent
            .filter(|it| it.is_git() && it.main_root != own.main_root)
            .map(|it| (it.root, i64::MAX)),
    );
    active.sort_by_key(|(_, time)| Reverse(*time));
    Ok(active.into_iter().map(|(folder, _)| folder).unique().take(PROJECTS_READ).collect())
}
