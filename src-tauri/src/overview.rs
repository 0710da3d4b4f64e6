//! Fetches from the daemon the summary that the tray menu and the notifications show.

use std::path::Path;

use baton_api::daemon::GetStatus;
use baton_api::init::{InitStatus, WatchedFolder};
use baton_api::review::{ListReviews, ReviewItem, ReviewKind};
use baton_api::sync::{GetSyncStatus, SyncStatus};
use baton_api::work::{ListWork, Status, WorkSummary};
use baton_api::workspace::{ListWorkspaces, Workspace};
use baton_api::{Client, Result, ago, printable};
use jiff::Timestamp;

use crate::continuing::Choice;
use crate::conversations::Listed;

pub const MOST_ITEMS: usize = 8;
const MOST_DEVICES: usize = 4;

#[derive(Clone, PartialEq)]
pub struct Overview {
    /// These change apart from the rest, so [`Overview::read`] leaves them to `conversations::update`.
    pub conversations: Vec<Listed>,
    /// Unfinished work in every project, starting with the work that waits for the person.
    pub work: Vec<Link>,
    pub reviews: usize,
    /// The newest approval requests that wait for an answer.
    pub approvals: Vec<Alert>,
    pub blocked: Vec<Alert>,
    pub connected_agents: Vec<String>,
    /// Lines about sync: what waits to be uploaded, and then the other devices. Empty unless sync is set up.
    pub sync: Vec<String>,
    pub sync_needs_attention: bool,
}

/// A line of text, and the route in the window that clicking it opens.
#[derive(Clone, PartialEq)]
pub struct Link {
    pub label: String,
    pub route: String,
}

#[derive(Clone, PartialEq)]
pub struct Alert {
    /// Identifies what the alert is about, so that the person is not notified of it twice.
    pub key: String,
    pub link: Link,
    pub detail: String,
    pub choices: Vec<Choice>,
}

impl Overview {
    pub fn read(client: &Client) -> Result<Self> {
        // The first page of the review queue is enough, since approval requests are listed first.
        let queue =
            client.call(&ListReviews { limit: Some(MOST_ITEMS), ..ListReviews::default() })?;
        let approvals = queue.items.iter().filter(|item| item.kind == ReviewKind::Approval);
        let list = client.call(&ListWorkspaces {})?;
        let folders = list.watched.iter();
        // Ignore an error, so that a problem with sync does not blank the rest of the menu.
        let sync = client.call(&GetSyncStatus {}).ok().filter(|sync| sync.paired);
        Ok(Self {
            conversations: Vec::new(),
            sync: sync.as_ref().map(sync_lines).unwrap_or_default(),
            sync_needs_attention: sync.is_some_and(|sync| sync.removed || has_refused(&sync)),
            work: active_work(client)?,
            reviews: queue.items.len() + queue.left_out,
            approvals: approvals.map(approval).collect(),
            blocked: folders
                .filter(|folder| folder.status == Some(InitStatus::Blocked))
                .map(|folder| blocked(folder, &list.workspaces))
                .collect(),
            connected_agents: client.call(&GetStatus {})?.connected_agents,
        })
    }

    pub fn rate_limits(&self) -> impl Iterator<Item = &Alert> {
        self.conversations.iter().flat_map(|conversation| &conversation.alert)
    }

    pub fn needs_attention(&self) -> bool {
        self.rate_limits().next().is_some()
            || self.reviews > 0
            || !self.blocked.is_empty()
            || self.sync_needs_attention
    }
}

fn has_refused(sync: &SyncStatus) -> bool {
    sync.remotes.iter().flat_map(|remote| &remote.unread).any(|file| file.refused)
}

fn sync_lines(sync: &SyncStatus) -> Vec<String> {
    // Use the smallest backlog among the remotes, since entries that have reached any one remote can reach the other
    // devices.
    let state = match sync.remotes.iter().map(|remote| remote.entries_waiting).min() {
        _ if sync.removed => "this device was removed".to_owned(),
        _ if has_refused(sync) => "files were refused".to_owned(),
        None => "no remote".to_owned(),
        Some(0) => "nothing to send".to_owned(),
        Some(waiting) => format!("{waiting} to send"),
    };
    let others = sync.devices.iter().filter(|device| !device.is_this && !device.removed);
    let heard = others.take(MOST_DEVICES).map(|device| {
        let (verb, time) =
            device.synced_at.map_or(("heard", device.heard_at), |time| ("synced", time));
        format!("{}: {verb} {}", fit(&device.name, 24), ago(time, Timestamp::now()))
    });
    std::iter::once(format!("Sync: {state}")).chain(heard).collect()
}

fn active_work(client: &Client) -> Result<Vec<Link>> {
    let mut links = Vec::new();
    for status in [Status::AwaitingApproval, Status::Blocked, Status::Working] {
        let list = client.call(&ListWork {
            status: Some(status),
            all_workspaces: true,
            limit: Some(MOST_ITEMS),
            ..ListWork::default()
        })?;
        links.extend(list.work.iter().map(work));
    }
    links.truncate(MOST_ITEMS);
    Ok(links)
}

fn work(work: &WorkSummary) -> Link {
    let project = fit(&work.workspace, 24);
    let objective = fit(work.objective.as_deref().unwrap_or("Untitled work"), 48);
    Link {
        label: format!("{project}: {objective} ({}, {})", fit(&work.agent, 24), work.status),
        route: format!("/work/{}", work.work_id),
    }
}

fn approval(item: &ReviewItem) -> Alert {
    let agent = item.sides.first().map_or("An agent", |side| &side.agent);
    let label = format!("{} asks for approval in {}", fit(agent, 24), fit(&item.workspace, 24));
    Alert {
        key: item.review_id.clone(),
        link: Link { label, route: format!("/review/{}", item.review_id) },
        detail: fit(&item.title, 160),
        choices: Vec::new(),
    }
}

fn blocked(watched: &WatchedFolder, workspaces: &[Workspace]) -> Alert {
    let holds = |folder: &Path| workspaces.iter().find(|it| it.folders.iter().any(|f| f == folder));
    let route = match watched.folder.ancestors().find_map(holds) {
        Some(workspace) => format!("/workspaces/{}", workspace.workspace_id),
        None => "/workspaces".to_owned(),
    };
    let name = watched.folder.file_name().unwrap_or_default().to_string_lossy();
    let blocker = watched.blockers.first();
    Alert {
        key: watched.folder.display().to_string(),
        link: Link { label: format!("{} is BLOCKED", fit(&name, 48)), route },
        detail: blocker.map(|blocker| fit(&blocker.message, 160)).unwrap_or_default(),
        choices: Vec::new(),
    }
}

/// Puts stored text on one line, replaces its unprintable characters, and truncates it to fit in a menu.
pub fn fit(text: &str, most_characters: usize) -> String {
    let mut line = printable(text);
    if let Some((end, _)) = line.char_indices().nth(most_characters) {
        line.replace_range(end.., "…");
    }
    line
}
