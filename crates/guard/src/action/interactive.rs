//! Commands that wait for more commands to be typed, such as `bash`, `python` or `psql` with nothing to run.

use super::call::Call;
use super::{Action, Reader};
use crate::knowledge::Language;

/// The wrappers that pass what is typed on to their command. After any other program, a word such as `node` is more
/// likely a name, as in `nvm use node`.
const PASSING_INPUT_ON: [&str; 14] = [
    "bundle",
    "doas",
    "docker",
    "docker-compose",
    "env",
    "exec",
    "kubectl",
    "nice",
    "podman",
    "poetry",
    "ssh",
    "sudo",
    "timeout",
    "uv",
];
/// The flags with which `ssh` opens no shell.
const SSH_WITHOUT_SHELL: [&str; 7] = ["-N", "-T", "-G", "-O", "-W", "-f", "-Q"];
/// The flags with which a database client answers and ends.
const CLIENT_WITHOUT_PROMPT: [&str; 7] =
    ["-l", "--list", "-V", "-version", "-f", "--file", "--eval"];

impl Reader<'_> {
    /// Whether a command that wraps no other would read commands from the terminal.
    pub(super) fn is_interactive(&self, call: &Call) -> bool {
        let is_fed = call.input.text.is_some() || call.input.since.is_some();
        let mut wrappers = self.scope.launchers.iter();
        if is_fed || !wrappers.all(|wrapper| PASSING_INPUT_ON.contains(&&*wrapper.program)) {
            return false;
        }
        let has_any = |flags: &[&str]| flags.iter().any(|flag| call.arguments.has(flag));
        let operands = call.arguments.operands_from(0);
        match (call.name, call.program.speaks) {
            ("eval" | "source" | "." | "bq", _) => false,
            ("sudo" | "doas", _) => has_any(&["-i", "-s", "--login", "--shell"]),
            ("su", _) => !has_any(&["-c", "--command"]),
            ("ssh", _) => operands.len() == 1 && !has_any(&SSH_WITHOUT_SHELL),
            (_, Some(Language::Shell)) => {
                !has_any(&["-c", "-Command"])
                    && (operands.iter().all(|it| *it == "-") || has_any(&["-s"]))
            }
            (_, Some(Language::Script)) => {
                call.words.iter().all(|word| matches!(&**word, "-" | "-i" | "-q" | "-u"))
            }
            (_, Some(language)) => {
                // One operand may name the database, except for Redis. Any other is a statement or a script.
                let is_database = |word: &&str| !word.contains(' ') && !word.ends_with(".js");
                operands.len() <= usize::from(language != Language::Redis)
                    && operands.iter().all(is_database)
                    && call.arguments.values(&call.program.prose).is_empty()
                    && !has_any(&CLIENT_WITHOUT_PROMPT)
            }
            (_, None) => false,
        }
    }
}

impl Action {
    /// The action as it stands where nothing checks what is typed into a running program. If it starts a program that
    /// takes commands that way, it counts as not read to its end.
    pub fn with_typing_unchecked(mut self) -> Self {
        self.hides_typed_commands = self.is_interactive;
        self.exceeds_limits |= self.is_interactive;
        self
    }

    /// Whether [`Action::with_typing_unchecked`] found such a program.
    pub fn hides_typed_commands(&self) -> bool {
        self.hides_typed_commands
    }
}

#[cfg(test)]
mod tests {
    use crate::{Action, Context, Knowledge};

    #[test]
    fn only_a_program_left_waiting_for_commands_is_interactive() {
        let knowledge = Knowledge::builtin();
        let waiting = "bash; zsh -l; bash --norc -i; cd api && sh; env A=1 bash; sudo -i; su - deploy; python3; node -i; \
            uv run python; psql shop; sqlite3 shop.db; mysql -u root shop; redis-cli -h cache; ssh web1; \
            docker exec -it db psql; kubectl exec -it web -- sh; bash -c 'exec bash'";
        let finishing = "bash build.sh; bash -lc 'ls'; bash --version; echo ls | sh; sh < build.sh; python3 -V; node -v; \
            node --test; python3 -m pytest; python3 - <<END\nprint(1)\nEND; python3 -c 'print(1)'; command -v bash; \
            which python; nvm use node; pyenv which python; psql -l; psql shop -c 'select 1'; psql -f a.sql; \
            sqlite3 shop.db .tables; redis-cli ping; ssh web1 uptime; ssh -T git@example.invalid; sudo ls; \
            source .env; eval \"$(fnm env)\"; cat a.sql | docker exec -i db psql; mongosh seed.js; ls | xargs node";
        let wrong = [(waiting, true), (finishing, false)].map(|(scripts, expected)| {
            let is_wrong = |script: &&str| {
                Action::from_shell(script, knowledge, &Context::default()).is_interactive
                    != expected
            };
            Vec::from_iter(scripts.split("; ").filter(is_wrong))
        });
        assert_eq!(wrong.concat(), [""; 0]);
    }
}
