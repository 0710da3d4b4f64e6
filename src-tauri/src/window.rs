//! The application's single window. Closing it destroys the web view and opening creates a new one, since a hidden web
//! view keeps all its memory.

use tauri::{AppHandle, Emitter, Manager, Url, WebviewUrl, WebviewWindowBuilder};

const LABEL: &str = "main";

/// Brings the window to the front, at `route` if one is given.
pub fn open(app: &AppHandle, route: Option<&str>) {
    let (app, route) = (app.clone(), route.map(str::to_owned));
    // Use another thread, because on Windows building a window inside an event handler deadlocks.
    tauri::async_runtime::spawn_blocking(move || {
        if let Err(error) = raise_or_build(&app, route.as_deref()) {
            eprintln!("Could not open the window: {error}");
        }
    });
}

fn raise_or_build(app: &AppHandle, route: Option<&str>) -> tauri::Result<()> {
    if let Some(window) = app.get_webview_window(LABEL) {
        if let Some(route) = route {
            window.emit("navigate", route)?;
        }
        window.unminimize()?;
        return window.set_focus();
    }
    let page = format!("index.html#{}", route.unwrap_or("/"));
    WebviewWindowBuilder::new(app, LABEL, WebviewUrl::App(page.into()))
        .title("Baton")
        .inner_size(1040.0, 680.0)
        .min_inner_size(640.0, 440.0)
        .on_navigation(is_own_page)
        .build()?;
    Ok(())
}

/// Whether `url` is the application's own page. Tauri serves that from a reserved host name on Windows, and from a
/// custom scheme elsewhere.
fn is_own_page(url: &Url) -> bool {
    if cfg!(windows) { url.host_str() == Some("tauri.localhost") } else { url.scheme() == "tauri" }
}
