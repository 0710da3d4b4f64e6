//! Writes a `baton` command as one line for the person's terminal, in which every word stays text.

use std::path::Path;

use baton_api::{Error, Result, is_unprintable};

use crate::Machine;

/// The line that goes to `folder` and runs this copy of `baton` there, on this data folder.
pub fn terminal_line(machine: &Machine, folder: &Path, arguments: &[&str]) -> Result<String> {
    let stable = machine.stable_program();
    let mut words = vec![text(if stable.exists() { &stable } else { &machine.program })?];
    if machine.data.path() != machine.default_data() {
        words.extend(["--home", text(machine.data.path())?]);
    }
    words.extend(arguments);
    let write = if cfg!(windows) { for_powershell } else { for_posix_shell };
    Ok(write(text(folder)?, &words))
}

/// Refuses control characters, because a terminal acts on them as they are pasted, before its shell sees any quotes.
fn text(path: &Path) -> Result<&str> {
    path.to_str().filter(|text| !text.contains(is_unprintable)).ok_or_else(|| {
        let cause =
            format!("The path {path:?} has characters that a terminal cannot take as text.");
        Error::invalid(cause, "Rename that folder, or run `baton` in the project yourself.")
    })
}

fn for_posix_shell(folder: &str, words: &[&str]) -> String {
    // Quoting cannot fail: its only error is a NUL byte, which `allow_nul` permits.
    let join = |words: &[&str]| {
        shlex::Quoter::new().allow_nul(true).join(words.iter().copied()).unwrap_or_default()
    };
    format!("{} && {}", join(&["cd", folder]), join(words))
}

fn for_powershell(folder: &str, words: &[&str]) -> String {
    // PowerShell ends a string at typographic single quotes too, and takes any of them as text when doubled.
    let quoted = |word: &str| {
        let repeats = |c| if matches!(c, '\'' | '\u{2018}'..='\u{201b}') { 2 } else { 1 };
        let doubled = word.chars().flat_map(|c| std::iter::repeat_n(c, repeats(c)));
        format!("'{}'", String::from_iter(doubled))
    };
    let command = Vec::from_iter(words.iter().map(|word| quoted(word))).join(" ");
    format!("Set-Location -LiteralPath {} -ErrorAction Stop; & {command}", quoted(folder))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powershell_takes_every_word_as_text() {
        assert_eq!(
            for_powershell(r"C:\o'neil’s $(x) [1]", &[r"C:\R&D\baton.exe", "continue"]),
            r"Set-Location -LiteralPath 'C:\o''neil’’s $(x) [1]' -ErrorAction Stop; & 'C:\R&D\baton.exe' 'continue'"
        );
    }

    #[test]
    fn a_path_with_a_control_character_is_refused() {
        for path in ["/a\nb", "/a\u{3}b", "/a\u{1b}[2J", "/a\u{202e}b"] {
            assert!(text(Path::new(path)).is_err(), "{path:?}");
        }
    }
}
