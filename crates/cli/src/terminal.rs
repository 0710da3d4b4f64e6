//! What is particular to a terminal: text that it must not act on, colour, and signs of life.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use baton_api::is_unprintable;
use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};

/// Work that ends within one tick shows nothing.
const TICK: Duration = Duration::from_millis(150);

/// Keeps the layout, and nothing else that a terminal would obey.
pub fn harmless(text: &str) -> String {
    text.replace(|c| is_unprintable(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// The same JSON, with escapes for the controls that JSON itself lets through.
pub fn harmless_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_unprintable(c) && c != '\n' {
            escaped.push_str(&format!("\\u{:04x}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Text for standard error, in red where that is wanted.
pub fn alarming(text: &str) -> String {
    if !is_lively() || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        return text.to_owned();
    }
    let red = AnsiColor::Red.on_default().bold();
    format!("{red}{text}{red:#}")
}

/// Does `work`, with a spinner and the time taken on standard error.
pub fn while_showing<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    while_drawing("{spinner} {msg} ({elapsed})", |bar| bar.set_message(doing), work)
}

/// Does `work`, and on a terminal shows a bar of this template, which `update` brings up to date at each tick.
pub fn while_drawing<T>(
    template: &str,
    update: impl Fn(&ProgressBar) + Send,
    work: impl FnOnce() -> T,
) -> T {
    let Some(style) = ProgressStyle::with_template(template).ok().filter(|_| is_lively()) else {
        return work();
    };
    let (working, ended) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let bar = ProgressBar::no_length().with_style(style);
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                update(&bar);
                bar.tick();
            }
            bar.finish_and_clear();
        });
        let output = work();
        drop(working);
        output
    })
}

fn is_lively() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
}
