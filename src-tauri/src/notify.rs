//! Desktop notifications for things that block an agent: rate limits, approval requests, and projects whose instruction
//! files have a blocking problem.

use std::collections::HashSet;

use tauri::AppHandle;
use tauri_plugin_notification::{Action, ActionType, NotificationExt};

use crate::continuing::{self, Choice};
use crate::overview::{Alert, Overview};
use crate::window;

const ROUTE: &str = "route";
const BUTTONS: &str = "buttons";
/// More new alerts than this are combined into a single notification.
const MOST_AT_ONCE: usize = 3;
/// Desktops show no more buttons than this on a notification.
const MOST_BUTTONS: usize = 3;

/// The alerts that the person has already been notified of.
pub struct Notified {
    /// Every approval request ever seen, so that undoing a decision does not notify the person again.
    approvals: HashSet<String>,
    /// The workspaces that are BLOCKED now. If one recovers and is later blocked again, the person is notified again.
    blocked: HashSet<String>,
    /// The conversations that are cut off now. One that carries on and hits a limit again is notified of again.
    rate_limits: HashSet<String>,
}

impl Notified {
    /// Treats the alerts that exist at start-up as already seen. The tray icon shows those.
    pub fn new(overview: &Overview) -> Self {
        Self {
            approvals: keys(&overview.approvals),
            blocked: keys(&overview.blocked),
            rate_limits: keys(overview.rate_limits()),
        }
    }

    pub fn notify_of_new(&mut self, app: &AppHandle, overview: &Overview) {
        let approvals = overview.approvals.iter().filter(|it| !self.approvals.contains(&it.key));
        let blocked = overview.blocked.iter().filter(|it| !self.blocked.contains(&it.key));
        let rate_limits = overview.rate_limits().filter(|it| !self.rate_limits.contains(&it.key));
        let news: Vec<_> = rate_limits.chain(approvals).chain(blocked).collect();
        if news.len() > MOST_AT_ONCE {
            let first = &news[0].link;
            let body = format!("{}, and more.", first.label);
            show(app, "Several things need you", &body, Some(&first.route));
        } else {
            for Alert { link, detail, choices, .. } in news {
                show_with(app, &link.label, detail, Some(&link.route), choices);
            }
        }
        self.approvals.extend(keys(&overview.approvals));
        self.blocked = keys(&overview.blocked);
        self.rate_limits = keys(overview.rate_limits());
    }
}

fn keys<'a>(alerts: impl IntoIterator<Item = &'a Alert>) -> HashSet<String> {
    alerts.into_iter().map(|alert| alert.key.clone()).collect()
}

/// Makes a click on a notification open the window at the item concerned, and a click on a button act.
pub fn follow_clicks(app: &AppHandle) -> tauri_plugin_notification::Result<()> {
    let handle = app.clone();
    app.notification().on_action(move |click| {
        if continuing::choose(&handle, click.action_id()) {
            return;
        }
        let route = click.notification().and_then(|shown| shown.extra().get(ROUTE)?.as_str());
        window::open(&handle, route);
    })
}

pub fn show(app: &AppHandle, title: &str, body: &str, route: Option<&str>) {
    show_with(app, title, body, route, &[]);
}

fn show_with(app: &AppHandle, title: &str, body: &str, route: Option<&str>, choices: &[Choice]) {
    // Escape the text on Linux, where desktops interpret a notification's body as markup with links and images.
    let body = if cfg!(target_os = "linux") {
        body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    } else {
        body.to_owned()
    };
    let notification = app.notification().builder().title(title).body(body).extra(ROUTE, route);
    // The plugin copies a type's buttons when it shows a notification, so one type is redefined for each.
    let buttons =
        choices.iter().take(MOST_BUTTONS).map(|it| Action::builder(&it.id, &it.label).build());
    let buttons = ActionType::builder(BUTTONS).actions(buttons.collect()).build();
    let shown = match choices {
        [] => notification.show(),
        _ => (app.notification().register_action_types(vec![buttons]))
            .and_then(|()| notification.action_type_id(BUTTONS).show()),
    };
    if let Err(error) = shown {
        eprintln!("Could not show a notification: {error}");
    }
}
