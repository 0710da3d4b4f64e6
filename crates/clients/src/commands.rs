//! Builds the command lines that set-up registers for Baton's server and hooks, and recognises them in a client's
//! configuration.

use std::path::{Path, PathBuf};

use baton_api::{Error, Result};

use crate::Machine;
use crate::machine::is_same;

pub struct Commands {
    machine: Machine,
    client: &'static str,
    program: String,
    /// The data folder, unless it is the default.
    home: Option<String>,
}

impl Commands {
    pub fn new(machine: &Machine, client: &'static str) -> Result<Self> {
        let data = Some(machine.data.path()).filter(|data| *data != machine.default_data());
        let program = text(&machine.stable_program())?;
        Ok(Self { machine: machine.clone(), client, program, home: data.map(text).transpose()? })
    }

    /// Commands that are only good for telling Baton's hooks from others, not for writing them.
    pub fn for_recognising(machine: &Machine, client: &'static str) -> Self {
        let program = machine.stable_program().to_string_lossy().into_owned();
        let home = Some(machine.data.path().to_string_lossy().into_owned());
        Self { machine: machine.clone(), client, program, home }
    }

    /// The commands that match an already registered server entry, which another copy of Baton may have written.
    pub fn beside(server: &Server, machine: &Machine, client: &'static str) -> Self {
        Self {
            machine: machine.clone(),
            client,
            program: server.program().to_owned(),
            home: server.home().or(server.home_variable.as_deref()).map(str::to_owned),
        }
    }

    pub fn client(&self) -> &'static str {
        self.client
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
        joined(self.hook().iter().map(String::as_str).chain([moment]))
    }

    /// Whether a word of a hook line leads to the same program as these commands do, as far as can be told.
    pub fn is_program(&self, word: &str) -> bool {
        let own = self.locate(&self.program);
        word == self.program
            || self.path_in(word).is_none()
            || self.locate(word).zip(own).is_some_and(|(one, other)| is_same(&one, &other))
    }

    /// Whether a word of a hook line surely names no program. Baton's own is checked with the server's entry.
    pub fn is_absent(&self, word: &str) -> bool {
        // A relative path depends on the project in which the hook runs.
        let is_certain = |path: PathBuf| path.is_absolute() || path.components().count() == 1;
        word != self.program
            && self.path_in(word).is_some_and(is_certain)
            && self.locate(word).is_none()
    }

    /// Whether a hook line that names this data folder, or none, uses the same one as these commands, as far as can be
    /// told.
    pub fn is_data_folder(&self, named: Option<&str>) -> bool {
        let folder = |named: Option<&str>| match named {
            Some(word) => self.path_in(word),
            None => Some(self.machine.default_data()),
        };
        let own = self.home.as_deref();
        let own = folder(own).unwrap_or_else(|| own.unwrap_or_default().into());
        folder(named).is_none_or(|theirs| is_same(&theirs, &own))
    }

    pub fn data_folder(&self) -> String {
        self.home.clone().unwrap_or_else(|| self.machine.default_data().display().to_string())
    }

    /// The path that a word of a hook line stands for. `None` if it depends on a variable other than `HOME`.
    fn path_in(&self, word: &str) -> Option<PathBuf> {
        let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|it| word.strip_prefix(it));
        match in_home {
            Some(rest) => (!is_computed(rest)).then(|| self.machine.user_home.join(rest)),
            // A `$` in a path that exists was quoted.
            None => (!is_computed(word) || Path::new(word).exists()).then(|| word.into()),
        }
    }

    /// The file that a word of a hook line names, if it is the same in every project.
    pub fn locate(&self, word: &str) -> Option<PathBuf> {
        let path = self.path_in(word)?;
        match path.is_absolute() {
            true => Some(path).filter(|path| path.is_file()),
            false if path.components().count() > 1 => None,
            false => self.machine.on_path(word).into_iter().next(),
        }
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

/// Whether a word of a hook line has a value that is only known when the shell runs it.
pub fn is_computed(word: &str) -> bool {
    word.contains(['$', '`', '%'])
}

/// Quotes a word for the shell in which a client runs its hooks.
pub fn quoted(word: &str) -> String {
    if cfg!(windows) {
        return quoted_for_windows(word);
    }
    // Quoting cannot fail: its only error is a NUL byte, which `allow_nul` permits.
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

pub fn joined<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(words.into_iter().map(quoted)).join(" ")
}

/// Quotes a word so that it works in bash, cmd and PowerShell, any of which a client may use on Windows. They share
/// only double quotes, and PowerShell treats a line that starts with one as a string. So only the path components that
/// need quotes get them: `C:/"Program Files"/baton.exe`.
fn quoted_for_windows(word: &str) -> String {
    let is_plain = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_.:~".contains(c));
    let quoted = |name: &str| if is_plain(name) { name.to_owned() } else { format!("\"{name}\"") };
    Vec::from_iter(word.split('/').map(quoted)).join("/")
}

pub fn is_named_baton(program: &str) -> bool {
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
