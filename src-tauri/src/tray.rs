//! The tray icon and its menu.

use baton_api::work::{ListWork, Status, WorkSummary};
use baton_api::{Client, printable};
use tauri::image::Image;
use tauri::menu::{Menu, MenuBuilder, MenuEvent, MenuItemBuilder};
use tauri::tray::{MouseButton, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Wry, include_image};

use crate::window;

const TRAY: &str = "baton";
const ICON: Image = include_image!("../assets/icons/tray.png");
/// The ids of the fixed items. A work item's id is its route in the window.
const OPEN: &str = "open";
const QUIT: &str = "quit";
const MOST_ITEMS: usize = 8;

/// What the menu says above Open and Quit.
#[derive(PartialEq)]
pub enum Contents {
    Starting,
    Outage,
    Work(Vec<Item>),
}

#[derive(PartialEq)]
pub struct Item {
    route: String,
    label: String,
}

impl Contents {
    /// Unfinished work in every project, beginning with what waits for the person.
    pub fn read(client: &Client) -> baton_api::Result<Self> {
        let mut items = Vec::new();
        for status in [Status::AwaitingApproval, Status::Blocked, Status::Working] {
            let list = client.call(&ListWork {
                status: Some(status),
                all_workspaces: true,
                limit: Some(MOST_ITEMS),
                ..ListWork::default()
            })?;
            items.extend(list.work.iter().map(Item::from));
        }
        items.truncate(MOST_ITEMS);
        Ok(Self::Work(items))
    }
}

impl From<&WorkSummary> for Item {
    fn from(work: &WorkSummary) -> Self {
        let project = fit(&work.workspace, 24);
        let objective = fit(work.objective.as_deref().unwrap_or("Untitled work"), 48);
        Self {
            route: format!("/sessions/{}", work.work_id),
            label: format!("{project}: {objective} ({}, {})", fit(&work.agent, 24), work.status),
        }
    }
}

/// Stored text as part of a label, where a lone `&` would mark a shortcut.
fn fit(text: &str, most_characters: usize) -> String {
    let mut line = printable(text);
    if let Some((end, _)) = line.char_indices().nth(most_characters) {
        line.replace_range(end.., "…");
    }
    line.replace('&', "&&")
}

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    TrayIconBuilder::with_id(TRAY)
        .icon(ICON)
        .tooltip("Baton")
        .menu(&menu(app, &Contents::Starting)?)
        .on_menu_event(choose)
        // On Linux a left click never shows the menu, and would otherwise do nothing.
        .on_tray_icon_event(|tray, event| {
            let clicked = matches!(event, TrayIconEvent::Click { button: MouseButton::Left, .. });
            if clicked && cfg!(target_os = "linux") {
                window::open(tray.app_handle(), None);
            }
        })
        .build(app)?;
    Ok(())
}

pub fn show(app: &AppHandle, contents: &Contents) -> tauri::Result<()> {
    app.tray_by_id(TRAY).map_or(Ok(()), |tray| tray.set_menu(Some(menu(app, contents)?)))
}

fn menu(app: &AppHandle, contents: &Contents) -> tauri::Result<Menu<Wry>> {
    let note = |text| MenuItemBuilder::new(text).enabled(false).build(app);
    let menu = MenuBuilder::new(app);
    let menu = match contents {
        Contents::Starting => menu.item(&note("Starting…")?),
        Contents::Outage => menu.item(&note("The daemon is not answering")?),
        Contents::Work(items) if items.is_empty() => menu.item(&note("No active work")?),
        Contents::Work(items) => {
            items.iter().fold(menu, |menu, item| menu.text(&item.route, &item.label))
        }
    };
    menu.separator().text(OPEN, "Open Baton").text(QUIT, "Quit").build()
}

fn choose(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        OPEN => window::open(app, None),
        QUIT => app.exit(0),
        route => window::open(app, Some(route)),
    }
}
