//! The prompts of `baton continue`. They go to standard error, so that standard output has only the brief.

use std::io::{IsTerminal, Write, stderr, stdin};

use baton_api::{Error, Result};

use crate::console::Console;
use crate::terminal;

pub fn say(text: &str) {
    let _ = writeln!(stderr(), "{}", terminal::harmless(text));
}

pub fn can_ask(console: &Console) -> bool {
    stdin().is_terminal() && stderr().is_terminal() && !console.wants_json()
}

/// Shows a numbered menu, and asks until the person picks an item. Pressing Enter alone picks the first.
pub fn choose<'a, T>(
    question: &str,
    items: &'a [T],
    label: impl Fn(&T) -> String,
) -> Result<&'a T> {
    say(question);
    for (number, item) in (1..).zip(items) {
        say(&format!("  {number}. {}", label(item)));
    }
    loop {
        let _ = write!(stderr(), "Type a number, or press Enter for 1: ");
        let mut answer = String::new();
        if stdin().read_line(&mut answer).map_err(Error::internal)? == 0 {
            say("");
            return Err(Error::invalid("Nothing was chosen.", "Run the command again."));
        }
        let number = match answer.trim() {
            "" => Some(1),
            typed => typed.parse::<usize>().ok(),
        };
        if let Some(item) = number.and_then(|number| items.get(number.checked_sub(1)?)) {
            return Ok(item);
        }
    }
}
