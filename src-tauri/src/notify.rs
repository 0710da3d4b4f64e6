//! Native notifications, for what holds an agent up.

use std::collections::HashSet;

use tauri::AppHandle;
use tauri_plugin_notification::NotificationExt;

use crate::overview::{Alert, Overview};
use crate::window;

const ROUTE: &str = "route";
/// More than this at once are told in one notification.
const MOST_AT_ONCE: usize = 3;

/// What the person knows of.
pub struct Told {
    /// All that were ever seen, so that undoing a decision is no news.
    approvals: HashSet<String>,
    /// Those that are blocked now, so that a relapse is.
    blocked: HashSet<String>,
}

impl Told {
    /// What was there at the start is left to the icon.
    pub fn new(overview: &Overview) -> Self {
        Self { approvals: keys(&overview.approvals), blocked: keys(&overview.blocked) }
    }

    pub fn tell_news(&mut self, app: &AppHandle, overview: &Overview) {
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

/// Has a click on a notification open the window at its matter.
pub fn follow_clicks(app: &AppHandle) -> tauri_plugin_notification::Result<()> {
    let handle = app.clone();
    app.notification().on_action(move |click| {
        let route = click.notification().and_then(|shown| shown.extra().get(ROUTE)?.as_str());
        window::open(&handle, route);
    })
}

pub fn show(app: &AppHandle, title: &str, body: &str, route: Option<&str>) {
    // Linux desktops read a body as markup, with links and images.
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
