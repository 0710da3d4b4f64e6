//! Builds the command lines that set-up registers for Baton's server and hooks, and recognises them in a client's
//! configuration.

use std::path::{Path, PathBuf};

use baton_api::{Error, Result};

use crate::Machine;

pub struct Commands {
    client: &'static str,
    program: String,
    /// The data folder, unless it is the default.
    home: Option<String>,
}

impl Commands {
    pub fn new(machine: &Machine, client: &'static str) -> Result<Self> {
        let data = Some(machine.data.path()).filter(|data| *data != machine.default_data());
        let program = text(&machine.stable_program())?;
        Ok(Self { client, program, home: data.map(text).transpose()? })
    }

    /// The commands that match an already registered server entry, which another copy of Baton may have written.
    pub fn beside(server: &Server, client: &'static str) -> Self {
        Self {
            client,
            program: server.program().to_owned(),
            home: server.home().map(str::to_owned),
        }
    }

    pub fn program(&self) -> &str {
        &self.program
    }

    pub fn server_arguments(&self, extra: &[&str]) -> Vec<String> {
        let fixed = ["mcp", "--agent", self.client, "--tools", "core"];
        fixed
            .into_iter()
            .chain(extra.iter().copied())
            .chain(self.home_option())
            .map(Into::into)
            .collect()
    }

    /// The hook's program and arguments, except for the last argument, which names the event (`start`, `stop` and so
    /// on).
    pub fn hook(&self) -> Vec<String> {
        let words =
            [self.program()].into_iter().chain(self.home_option()).chain(["hook", self.client]);
        words.map(Into::into).collect()
    }

    /// The hook's full command for the event `moment`, quoted for a shell.
    pub fn hook_line(&self, moment: &str) -> String {
        let hook = self.hook();
        let words = hook.iter().map(String::as_str).chain([moment]);
        if cfg!(windows) {
            return Vec::from_iter(words.map(quoted_for_windows)).join(" ");
        }
        // Quoting cannot fail: its only error is a NUL byte, which `allow_nul` permits.
        shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
    }

    /// If `line` is just a `baton hook` command for this client, written by any copy of Baton, returns the up-to-date
    /// version of that line.
    pub fn renewed_hook(&self, line: &str, moment: &str) -> Option<String> {
        let words = shlex::split(line)?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        let ([program, "--home", _, rest @ ..] | [program, rest @ ..]) = words.as_slice() else {
            return None;
        };
        let timeout = match rest.strip_prefix(&["hook", self.client, moment])? {
            [] => String::new(),
            ["--timeout", milliseconds] => {
                format!(" --timeout {}", milliseconds.parse::<u32>().ok()?)
            }
            _ => return None,
        };
        (*program == self.program || is_named_baton(program))
            .then(|| self.hook_line(moment) + &timeout)
    }

    fn home_option(&self) -> impl Iterator<Item = &str> {
        self.home.iter().flat_map(|home| ["--home", home])
    }
}

/// The entry named `baton` among the MCP servers in a client's configuration.
pub struct Server {
    /// The program, then its arguments.
    pub command: Vec<String>,
    /// `BATON_HOME` in the entry's environment.
    pub home_variable: Option<String>,
    pub enabled: bool,
}

impl Server {
    pub fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    /// Whether the entry really runs Baton over stdio. Another program could be registered as `baton`, or the person
    /// could have registered Baton over HTTP.
    pub fn is_ours(&self) -> bool {
        let has = |word| self.command.iter().any(|argument| argument == word);
        is_named_baton(self.program()) || has("mcp") && has("--agent")
    }

    /// The data folder, if the entry names one.
    pub fn data(&self) -> Option<PathBuf> {
        let named = Path::new(self.home().or(self.home_variable.as_deref())?);
        baton_api::named_folder::expand_home(named).ok()
    }

    fn home(&self) -> Option<&str> {
        self.command.iter().skip_while(|word| *word != "--home").nth(1).map(String::as_str)
    }
}

/// Quotes a word so that it works in bash, cmd and PowerShell, any of which a client may use on Windows. They share
/// only double quotes, and PowerShell treats a line that starts with one as a string. So only the path components that
/// need quotes get them: `C:/"Program Files"/baton.exe`.
fn quoted_for_windows(word: &str) -> String {
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.:~".contains(c));
    let quoted = |name: &str| if is_plain(name) { name.to_owned() } else { format!("\"{name}\"") };
    Vec::from_iter(word.split('/').map(quoted)).join("/")
}

fn is_named_baton(program: &str) -> bool {
    Path::new(program).file_stem().is_some_and(|name| name.eq_ignore_ascii_case("baton"))
}

fn text(path: &Path) -> Result<String> {
    let text = path.to_str().ok_or_else(|| {
        let cause = format!("{} is not Unicode, so no configuration can name it.", path.display());
        Error::invalid(cause, "Move it to a folder whose name is.")
    })?;
    // Use forward slashes on Windows: every shell there accepts them, and some treat a backslash as an escape.
    Ok(if cfg!(windows) { text.replace('\\', "/") } else { text.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_is_quoted_name_by_name_and_known_again() {
        for (path, quoted) in [
            ("C:/Users/zoë/Baton/baton.exe", "C:/Users/zoë/Baton/baton.exe"),
            ("C:/Program Files (x86)/baton.exe", r#"C:/"Program Files (x86)"/baton.exe"#),
            ("D:/R&D/o'neil/baton.exe", r#"D:/"R&D"/"o'neil"/baton.exe"#),
        ] {
            assert_eq!(quoted_for_windows(path), quoted);
            assert_eq!(shlex::split(quoted).unwrap(), [path]);
        }
    }
}
