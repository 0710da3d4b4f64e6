//! Looks one level into a project's own tasks: `package.json` scripts, Makefile targets and `just` recipes.

use itertools::Itertools;
use serde_json::Value;

use super::call::Call;
use super::recipes::Recipes;
use super::{MAX_DEPTH, MAX_EFFECTS, Reader, paths};
use crate::knowledge::Arguments;

/// The subcommands of npm, pnpm, yarn and bun. Any other word names a script or an installed program.
#[rustfmt::skip]
const OWN_SUBCOMMANDS: &[&str] = &[
    "add", "adduser", "audit", "bin", "cache", "ci", "config", "create", "dedupe", "deprecate", "dlx", "env", "exec",
    "fetch", "global", "help", "i", "import", "info", "init", "install", "link", "list", "login", "logout", "ls",
    "outdated", "pack", "patch", "pm", "prune", "publish", "rebuild", "remove", "rm", "search", "set", "store", "token",
    "un", "uninstall", "unlink", "unpublish", "up", "update", "upgrade", "version", "view", "why", "workspaces", "x",
];
/// Where a monorepo usually keeps the package that `--filter` names.
const PACKAGE_FOLDERS: [&str; 5] = [".", "packages", "apps", "services", "libs"];
/// The most bytes of `package.json` scripts and Makefile or `just` recipes that are read for one action. What lies
/// beyond is skipped, since the agent cannot shorten it.
pub(super) const MAX_TASK_BYTES: usize = 32 * 1024;

pub(super) fn runs_scripts(program: &str) -> bool {
    matches!(program, "npm" | "pnpm" | "yarn" | "bun")
}

/// Which operand of a JavaScript package manager names a script or an installed program.
pub(super) fn script_position(program: &str, arguments: &Arguments) -> Option<usize> {
    let operands = runs_scripts(program).then(|| arguments.operands_from(0))?;
    let start = if operands.first() == Some(&"workspace") { 2 } else { 0 };
    match (program, operands.get(start..)?) {
        (_, ["run" | "run-script", _, ..]) => Some(start + 1),
        ("bun", ["test" | "build", ..]) => None,
        ("npm", [name, ..]) => {
            matches!(*name, "test" | "start" | "stop" | "restart").then_some(start)
        }
        (_, [name, ..]) => (*name != "run" && !OWN_SUBCOMMANDS.contains(name)).then_some(start),
        _ => None,
    }
}

impl Reader<'_> {
    /// Reads the task or the package's program that `call` runs, if it runs one.
    pub(super) fn task(&mut self, call: &Call) {
        match (call.name, script_position(call.name, &call.arguments)) {
            (_, Some(at)) => self.scoped(|this| this.package_script(call, at)),
            ("make" | "gmake", _) => self.recipes(call, &["GNUmakefile", "makefile", "Makefile"]),
            ("just", _) => self.recipes(call, &["justfile", "Justfile", ".justfile"]),
            _ => {}
        }
    }

    fn package_script(&mut self, call: &Call, at: usize) {
        let (position, name) = call.arguments.operands[at];
        let manifest = self.package_manifest(call);
        let script = |name: &str| manifest.as_ref()?["scripts"][name].as_str().map(str::to_owned);
        if let Some(main) = script(name) {
            let passed_on = call.words[position + 1..].iter().filter(|word| *word != "--");
            let passed_on = shlex::try_join(passed_on.map(String::as_str)).unwrap_or_default();
            let (before, after) = (script(&format!("pre{name}")), script(&format!("post{name}")));
            let scripts = [before, Some(format!("{main} {passed_on}")), after];
            self.task_lines(call, scripts.into_iter().flatten().collect());
        } else if call.name != "npm" && name != "test" && self.knowledge.program(name).is_some() {
            self.scope.launchers.extend(call.base.invocation.clone());
            self.command(&call.words[position..], call.input);
        }
    }

    /// Reads the `package.json` that the command means, and moves to its folder.
    fn package_manifest(&mut self, call: &Call) -> Option<Value> {
        let named = match call.arguments.operands_from(0)[..] {
            ["workspace", name, ..] => Some(name),
            _ => call.arguments.values(&["--filter", "-F", "--workspace", "-w"]).first().copied(),
        };
        let candidates = match named {
            Some(name) => {
                let unscoped = name.rsplit('/').next().unwrap_or(name);
                let usual = PACKAGE_FOLDERS.iter().map(|parent| format!("{parent}/{unscoped}"));
                [name.to_owned()].into_iter().chain(usual).map(|it| it + "/package.json").collect()
            }
            None => vec!["package.json".to_owned()],
        };
        serde_json::from_str(&self.enter_nearest(&candidates, true)?).ok()
    }

    fn recipes(&mut self, call: &Call, usual_names: &[&str]) {
        let is_make = call.name != "just";
        let named = call.arguments.values(&["-f", "--file", "--justfile"]);
        let names = if named.is_empty() { usual_names } else { &named };
        let names = names.iter().map(|it| (*it).to_owned()).collect_vec();
        self.scoped(|this| {
            let Some(text) = this.enter_nearest(&names, !is_make) else { return };
            let lines = Recipes::parse(&text, is_make).lines(&call.arguments.operands_from(0));
            this.task_lines(call, lines);
        });
    }

    /// The text of the first of these files that exists here or, if `climbs`, in a folder above within the project.
    /// A task runs in its file's folder, so this moves there.
    fn enter_nearest(&mut self, names: &[String], climbs: bool) -> Option<String> {
        let files = self.local_files().filter(|_| self.scope.task.is_none())?;
        let mut folder = self.with_home_expanded(&self.scope.directory);
        for _ in 0..MAX_DEPTH {
            for path in names.iter().map(|name| paths::resolve(&folder, name)) {
                self.task_files_left = self.task_files_left.checked_sub(1)?;
                if let Some(text) = files.text(&path) {
                    if climbs {
                        self.scope.directory = paths::resolve(&path, "..");
                    }
                    return Some(text);
                }
            }
            folder = paths::resolve(&folder, "..");
            paths::beneath(self.root.as_deref()?, &folder).filter(|_| climbs)?;
        }
        None
    }

    /// Reads a task's commands. They only ever add effects: what cannot be read there does not count against the
    /// command that the agent typed.
    fn task_lines(&mut self, call: &Call, lines: Vec<String>) {
        let before = (self.action.has_unknown_part, self.action.exceeds_limits, self.bytes_left);
        let variables = std::mem::take(&mut self.variables);
        self.scope.task.clone_from(&call.base.invocation);
        for line in lines {
            let has_room = self.action.effects.len() < MAX_EFFECTS / 2;
            let Some(left) = self.task_bytes_left.checked_sub(line.len()).filter(|_| has_room)
            else {
                break;
            };
            self.task_bytes_left = left;
            self.scoped(|this| this.script(&line));
        }
        self.variables = variables;
        (self.action.has_unknown_part, self.action.exceeds_limits, self.bytes_left) = before;
    }
}
