//! The tray icon and its menu.

use tauri::image::Image;
use tauri::menu::{Menu, MenuBuilder, MenuEvent, MenuItemBuilder, SubmenuBuilder};
use tauri::tray::{MouseButton, TrayIconBuilder, TrayIconEvent};
use tauri::{AppHandle, Wry, include_image};

use crate::conversations::Listed;
use crate::overview::{Link, MOST_ITEMS, Overview, fit};
use crate::{continuing, login, window};

const TRAY: &str = "baton";
const CALM: Image = include_image!("../assets/icons/tray.png");
const ATTENTION: Image = include_image!("../assets/icons/tray-attention.png");
/// The ids of the fixed menu items. Every other item's id is a way to continue a conversation, or the route that it
/// opens in the window.
const OPEN: &str = "open";
const QUIT: &str = "quit";
const NOW: &str = "/now";
const REVIEW: &str = "/review";
const DEVICES: &str = "/devices";
const MOST_BLOCKED: usize = 4;

#[derive(PartialEq)]
pub enum Contents {
    Starting,
    Outage,
    Running(Overview),
}

pub fn create(app: &AppHandle) -> tauri::Result<()> {
    TrayIconBuilder::with_id(TRAY)
        .icon(CALM)
        .tooltip("Baton")
        .menu(&menu(app, &Contents::Starting)?)
        .on_menu_event(choose)
        // On Linux a left click never shows the menu, so make it open the window.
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
    let Some(tray) = app.tray_by_id(TRAY) else { return Ok(()) };
    let (icon, tooltip) = match contents {
        Contents::Outage => (ATTENTION, "Baton: the daemon is not answering"),
        Contents::Running(overview) if overview.needs_attention() => (ATTENTION, "Baton needs you"),
        _ => (CALM, "Baton"),
    };
    tray.set_icon(Some(icon))?;
    tray.set_tooltip(Some(tooltip))?;
    tray.set_menu(Some(menu(app, contents)?))
}

fn menu(app: &AppHandle, contents: &Contents) -> tauri::Result<Menu<Wry>> {
    let note = |text: &str| MenuItemBuilder::new(text).enabled(false).build(app);
    let mut menu = MenuBuilder::new(app);
    let mut quit = "Quit".to_owned();
    match contents {
        Contents::Starting => menu = menu.item(&note("Starting…")?),
        Contents::Outage => menu = menu.item(&note("The daemon is not answering")?),
        Contents::Running(overview) => {
            for conversation in overview.conversations.iter().take(MOST_ITEMS) {
                menu = add_conversation(app, menu, conversation)?;
            }
            if overview.conversations.len() > MOST_ITEMS {
                let more = overview.conversations.len() - MOST_ITEMS;
                menu = menu.text(NOW, format!("{more} more…"));
            }
            if !overview.conversations.is_empty() && !overview.work.is_empty() {
                menu = menu.separator();
            }
            if overview.conversations.is_empty() && overview.work.is_empty() {
                menu = menu.item(&note("No active work")?);
            }
            menu = overview.work.iter().fold(menu, add).separator();
            menu = match overview.reviews {
                0 => menu.item(&note("Nothing to review")?),
                count => menu.text(REVIEW, format!("Review ({count})")),
            };
            let blocked = overview.blocked.iter().take(MOST_BLOCKED);
            menu = blocked.map(|alert| &alert.link).fold(menu, add);
            if let [state, devices @ ..] = overview.sync.as_slice() {
                menu = menu.separator().text(DEVICES, state);
                for device in devices {
                    menu = menu.item(&note(&device.replace('&', "&&"))?);
                }
            }
            quit = quit_label(&overview.connected_agents);
        }
    }
    menu.separator().text(OPEN, "Open Baton").item(&login::item(app)).text(QUIT, quit).build()
}

type Builder<'a> = MenuBuilder<'a, Wry, AppHandle>;

/// Adds a link to the menu. `&` is doubled, since a single one would mark a keyboard shortcut.
fn add<'a>(menu: Builder<'a>, link: &Link) -> Builder<'a> {
    menu.text(&link.route, link.label.replace('&', "&&"))
}

/// Adds a conversation as a link or, if another client could take over from it, as a submenu of those clients.
fn add_conversation<'a>(
    app: &AppHandle,
    menu: Builder<'a>,
    Listed { link, alert, .. }: &Listed,
) -> tauri::Result<Builder<'a>> {
    let Some(alert) = alert.as_ref().filter(|alert| !alert.choices.is_empty()) else {
        return Ok(add(menu, link));
    };
    let submenu = SubmenuBuilder::new(app, link.label.replace('&', "&&"));
    let submenu = alert.choices.iter().fold(submenu, |submenu, it| submenu.text(&it.id, &it.label));
    Ok(menu.item(&submenu.separator().text(&link.route, "Show in Baton").build()?))
}

/// The label for Quit. It tells the person that connected agents are unaffected, since the daemon keeps running.
fn quit_label(agents: &[String]) -> String {
    match agents {
        [] => "Quit (no agent is connected)".to_owned(),
        [one] => format!("Quit ({} stays connected)", fit(one, 24)),
        many => format!("Quit ({} agents stay connected)", many.len()),
    }
}

fn choose(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        OPEN => window::open(app, None),
        login::ITEM => login::toggle(app),
        QUIT => app.exit(0),
        id if continuing::choose(app, id) => {}
        route => window::open(app, Some(route)),
    }
}
