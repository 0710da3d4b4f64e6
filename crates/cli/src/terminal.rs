//! Terminal output: escaping control characters, colour, and progress indicators.

use std::io::{IsTerminal, stderr};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use baton_api::is_unprintable;
use clap::builder::styling::AnsiColor;
use indicatif::{ProgressBar, ProgressStyle};

/// How often a progress indicator is redrawn. Work that finishes within one tick shows no indicator.
const TICK: Duration = Duration::from_millis(150);

/// Replaces every character that a terminal would treat as a command, except line breaks and tabs.
pub fn harmless(text: &str) -> String {
    text.replace(|c| is_unprintable(c) && !matches!(c, '\n' | '\t'), "\u{fffd}")
}

/// Escapes the control characters that JSON allows unescaped, so that the JSON is safe to print in a terminal.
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

/// Colours text red for standard error, if that is a terminal and `NO_COLOR` is not set.
pub fn in_red(text: &str) -> String {
    if !is_interactive() || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        return text.to_owned();
    }
    let red = AnsiColor::Red.on_default().bold();
    format!("{red}{text}{red:#}")
}

/// Does `work`, with a spinner and the time taken on standard error.
pub fn while_showing<T>(doing: &'static str, work: impl FnOnce() -> T) -> T {
    while_drawing("{spinner} {msg} ({elapsed})", |bar| bar.set_message(doing), work)
}

/// Runs `work` while showing, on a terminal, a progress bar in the style of `template`. `update` is called at each tick
/// to refresh the bar.
pub fn while_drawing<T>(
    template: &str,
    update: impl Fn(&ProgressBar) + Send,
    work: impl FnOnce() -> T,
) -> T {
    let Some(style) = ProgressStyle::with_template(template).ok().filter(|_| is_interactive())
    else {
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

fn is_interactive() -> bool {
    stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|name| name != "dumb")
}

/// Asks the person a question at the terminal. Any answer but yes means no.
pub fn agrees(question: &str) -> baton_api::Result<bool> {
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).map_err(baton_api::Error::internal)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
