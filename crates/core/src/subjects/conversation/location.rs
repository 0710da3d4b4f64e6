//! Decides which project a conversation belongs to, from the folders and files named in its session
//! file.

use std::path::{Path, PathBuf};

use baton_api::trace::{Event, Trace};
use baton_workspace::Checkout;
use itertools::Itertools;

use super::reading::Unread;
use super::{Conversation, Runtime, Sources};
use crate::kernel::agent::ConversationId;
use crate::kernel::workspace::{Place, neighbours};
use crate::kernel::{Call, Result, workspace};

/// How many of the most recently edited folders are checked for an enclosing git repository.
const FOLDERS_TRIED: usize = 5;

pub struct Location {
    checkout: Checkout,
    /// Whether the conversation edited files in `checkout`. Editing another repository moves a
    /// conversation to that project; only reading it does not.
    has_edits: bool,
    /// The project's path when the conversation began, if the project has been moved since.
    former_root: Option<PathBuf>,
}

impl Location {
    pub fn of(call: &Call, trace: &Trace, unread: &Unread) -> Result<Self> {
        let began_in = trace.first_folder.as_deref();
        // A conversation that began in a folder, itself no repository, above the project may be about any repository
        // there.
        let plain_parent =
            began_in.and_then(|folder| workspace::checkout_at(call, folder)).filter(|it| {
                !it.is_git()
                    && unread.found_in.is_git()
                    && unread.found_in.root.starts_with(&it.root)
            });
        let found_in = plain_parent.as_ref().unwrap_or(&unread.found_in);
        let repository_of = |path: &Path| {
            let folder = path.ancestors().find(|folder| folder.is_dir())?;
            workspace::checkout_at(call, folder).filter(Checkout::is_git)
        };
        let last = trace.folder.as_deref().and_then(repository_of);

        let edits = trace.steps.iter().rev().filter_map(|step| match &step.event {
            Event::Edit { path } => path.parent(),
            _ => None,
        });
        let is_near = |edited: &Checkout| {
            last.iter().chain([found_in]).any(|near| near.main_root == edited.main_root)
                || !found_in.is_git() && edited.root.starts_with(&found_in.root)
        };
        let edited = edits.unique().take(FOLDERS_TRIED).filter_map(repository_of).find(is_near);
        let has_edits = edited.is_some();
        let is_within = |last: &Checkout| {
            last.main_root == found_in.main_root || last.root.starts_with(&found_in.root)
        };
        let checkout = match (edited.or(last.filter(is_within)), began_in) {
            (Some(repository), _) => repository,
            // A search from a plain parent folder such as `~/code` also finds the conversations of
            // the folders below it. Assign each conversation by its own starting folder, not to the
            // parent.
            (None, Some(folder)) if !found_in.is_git() && folder.starts_with(&found_in.root) => {
                Checkout::plain(call.read(|db| workspace::plain_root(db, call, folder))?.to_owned())
            }
            (None, _) => found_in.clone(),
        };
        let held_it = |root: &&PathBuf| began_in.is_some_and(|folder| folder.starts_with(root));
        let former_root = unread.former_roots.iter().find(held_it).cloned();
        Ok(Self { checkout, has_edits, former_root })
    }

    pub fn apply_to(&self, conversation: &mut Conversation) {
        if self.has_edits {
            conversation.move_to(&self.checkout);
        } else {
            conversation.visit(&self.checkout);
        }
        if self.former_root.is_some() {
            conversation.former_root.clone_from(&self.former_root);
        }
    }
}

/// The repository that the caller's conversation works in now, whose MCP server was started at `start`. Stepping into a
/// worktree, or into a repository inside a folder that is itself none, moves a conversation. It moves to any other
/// repository only by editing a file there.
pub fn present_checkout(call: &Call, start: &Place) -> Result<Option<Checkout>> {
    let Some(id) = call.caller.conversation else { return Ok(None) };
    let repository = |root: &Path| workspace::checkout_at(call, root).filter(Checkout::is_git);
    let is_near = |now: &Checkout| match &start.checkout {
        Some(start) if start.is_git() => start.main_root == now.main_root,
        Some(start) => now.root.starts_with(&start.root),
        None => true,
    };
    let announced = call.shared.state::<Runtime>().links.announced_root(id);
    if let Some(checkout) = announced.as_deref().and_then(repository).filter(is_near) {
        return Ok(Some(checkout));
    }
    let sources = Sources::current(call);
    let Some(conversation) = call.read(|db| super::load(db, &sources, id))? else {
        return Ok(None);
    };
    // A worktree that was removed must not lead to the repository around it.
    let checkout = repository(&conversation.root).filter(|it| it.root == conversation.root);
    Ok(checkout.filter(|now| is_near(now) || !conversation.edited(None).is_empty()))
}

/// The same call, made in the project of conversation `id` if that lies inside or around the call's own.
pub fn in_project_of(call: &Call, id: ConversationId) -> Result<Call> {
    let sources = Sources::current(call);
    let project = call.read(|db| super::load(db, &sources, id))?.map(|it| it.project);
    let is_neighbour = |project: &PathBuf| {
        call.place.checkout.as_ref().is_some_and(|own| neighbours::is_neighbour(own, project))
    };
    let moved = project.filter(is_neighbour).map_or(Ok(None), |it| neighbours::enter(call, &it))?;
    Ok(moved.unwrap_or_else(|| call.clone()))
}
