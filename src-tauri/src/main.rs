//! Baton's tray icon and window. This application is only a client of the daemon, which holds all the logic.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod continuing;
mod conversations;
mod daemon;
mod dialogs;
mod login;
mod notify;
mod overview;
mod restoring;
mod terminal;
mod tray;
mod watch;
mod window;

use std::error::Error;
use std::process::ExitCode;

use baton_api::Home;
use tauri::RunEvent;

use crate::daemon::Daemon;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    // Initialise GTK here to give a clear error without a display. Tauri would panic.
    #[cfg(target_os = "linux")]
    gtk::init().map_err(|_| {
        "There is no display to open Baton's window on. Run `baton serve` for the daemon alone."
    })?;

    if let Some(folder) = std::env::args_os().skip_while(|argument| argument != login::HOME).nth(1)
    {
        Home::choose(folder.into());
    }
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, arguments, _| {
            if !arguments.iter().any(|argument| argument == login::HIDDEN) {
                window::open(app, None);
            }
        }))
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_notification::init())
        .plugin(login::plugin(&Home::find()?))
        .manage(Daemon::find()?)
        .invoke_handler(tauri::generate_handler![
            continuing::continue_in,
            daemon::call,
            daemon::outage,
            dialogs::pick_folder,
            dialogs::save_artefact,
            restoring::restore_snapshot
        ])
        .build(tauri::generate_context!())?;

    notify::follow_clicks(app.handle())?;
    login::prepare(app.handle())?;
    let has_tray = tray::create(app.handle())
        .inspect_err(|error| eprintln!("No tray icon, so closing the window quits: {error}"))
        .is_ok();
    let is_hidden = has_tray && std::env::args_os().any(|argument| argument == login::HIDDEN);

    app.run(move |app, event| match event {
        RunEvent::Ready => {
            if !is_hidden {
                window::open(app, None);
            }
            watch::start(app.clone());
        }
        // An exit request without a code means that the last window closed, not that the person chose Quit, so stay in
        // the tray.
        RunEvent::ExitRequested { code: None, api, .. } if has_tray => api.prevent_exit(),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::open(app, None),
        _ => {}
    });
    Ok(())
}
