//! Desktop notifications for things that block an agent: approval requests, and projects whose instruction files have a
//! blocking problem.

use std::collections::HashSet;

use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

use crate::overview::{Alert, Overview};
use crate::window;

const ROUTE: &str = "route";
/// More new alerts than this are combined into a single notification.
const MOST_AT_ONCE: usize = 3;

/// The alerts that the person has already been notified of.
pub struct Notified {
    /// Every approval request ever seen, so that undoing a decision does not notify the person again.
    approvals: HashSet<String>,
    /// The workspaces that are BLOCKED now. If one recovers and is later blocked again, the person is notified again.
    blocked: HashSet<String>,
}

impl Notified {
    /// Treats the alerts that exist at start-up as already seen. The tray icon shows those.
    pub fn new(overview: &Overview) -> Self {
        Self { approvals: keys(&overview.approvals), blocked: keys(&overview.blocked) }
    }

    pub fn notify_of_new(&mut self, app: &AppHandle, overview: &Overview) {
        let approvals = overview.approvals.iter().filter(|it| !self.approvals.contains(&it.key));
        let blocked = overview.blocked.iter().filter(|it| !self.blocked.contains(&it.key));
        let news: Vec<_> = approvals.chain(blocked).collect();
        if news.len() > MOST_AT_ONCE {
            let first = &news[0].link;
            let body = format!("{}, and more.", first.label);
            show(app, "Several things need you", &body, Some(&first.route));
        } else {
            for Alert { link, detail, .. } in news {
                show(app, &link.label, detail, Some(&link.route));
            }
        }
        self.approvals.extend(keys(&overview.approvals));
        self.blocked = keys(&overview.blocked);
    }
}

fn keys(alerts: &[Alert]) -> HashSet<String> {
    alerts.iter().map(|alert| alert.key.clone()).collect()
}

/// Makes a click on a notification open the window at the item concerned.
pub fn follow_clicks(app: &AppHandle) -> tauri_plugin_notification::Result<()> {
    let handle = app.clone();
    app.notification().on_action(move |click| {
        let route = click.notification().and_then(|shown| shown.extra().get(ROUTE)?.as_str());
        window::open(&handle, route);
    })
}

pub fn show(app: &AppHandle, title: &str, body: &str, route: Option<&str>) {
    // Escape the text on Linux, where desktops interpret a notification's body as markup with links and images.
    let body = if cfg!(target_os = "linux") {
        body.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
    } else {
        body.to_owned()
    };
    let notification = app.notification().builder().title(title).body(body).extra(ROUTE, route);
    if let Err(error) = notification.show() {
        eprintln!("Could not show a notification: {error}");
    }
}
