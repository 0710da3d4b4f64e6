//! Which of a project's files Baton may read on an agent's behalf.
//!
//! Clients run Baton's tools without asking the person, so a tool must not return a file that the
//! client's own permissions would have blocked. These limits do not apply to the person.

use std::io;
use std::path::Path;

use baton_api::Error;
use baton_clients::ReadRules;
use baton_guard::secrets::is_credential_file;
use baton_workspace::Checkout;

use crate::kernel::{Call, Failure, Result};

/// Git-ignored files may be build output or private data. These folder names, and the words in file
/// names below, identify build output, which an agent may read.
#[rustfmt::skip]
const OUTPUT_FOLDERS: &[&str] = &[
    "_build", "artifacts", "build", "coverage", "dist", "htmlcov", "log", "logs", "out", "output", "playwright-report",
    "reports", "target", "test-output", "test-results", "testresults",
];
#[rustfmt::skip]
const OUTPUT_WORDS: &[&str] = &[
    "build", "coverage", "diff", "err", "junit", "lcov", "log", "logs", "out", "output", "patch", "report", "results",
    "stderr", "stdout", "tap", "trace",
];

/// Decides which files of the current project the calling agent may read.
pub struct AgentFiles<'a> {
    call: &'a Call,
    checkout: &'a Checkout,
    rules: ReadRules,
}

impl<'a> AgentFiles<'a> {
    /// Returns `None` if the caller is the person, or the call is outside any project.
    pub fn of(call: &'a Call) -> Result<Option<Self>> {
        let checkout = call.place.checkout.as_ref().filter(|_| !call.caller.is_person());
        let Some(checkout) = checkout else { return Ok(None) };
        let rules = ReadRules::of(call.caller.name(), call.machine()?);
        Ok(Some(Self { call, checkout, rules }))
    }

    /// Checks that the agent may store a file as an artefact. `named` is the path that the agent
    /// gave, and `real` is that path with symbolic links resolved.
    pub fn permit_storing(&self, named: &Path, real: &Path) -> Result<()> {
        let root = own_root(self.call, real).ok_or_else(|| not_its_project(self.call))?;
        let reason = self.why_not_read(root, named, real).or_else(|| self.why_private(root, real));
        let Some(reason) = reason else { return Ok(()) };
        let name = named.strip_prefix(root).unwrap_or(named).to_string_lossy();
        let next_step = "Read it with your own tools, or run `baton artefact put FILE` in your shell, where your \
                         client's permissions apply.";
        Err(Error::denied(format!("`path` {name:.200} {reason}."), next_step).into())
    }

    /// The reason why `workspace_init` must not give this instruction file to the agent, if there
    /// is one. Git-ignored Markdown is allowed, because people often have git ignore their personal
    /// instructions.
    pub fn why_not_load(&self, named: &Path) -> Option<String> {
        let Ok(real) = dunce::canonicalize(named) else { return Some("is gone".to_owned()) };
        if self.call.caller.mount().is_some_and(|mount| !mount.holds(&real)) {
            return Some("is outside the container".to_owned());
        }
        let root = own_root(self.call, &real).unwrap_or(&self.checkout.root);
        let is_markdown = real.extension().is_some_and(|extension| extension == "md");
        let reason = self.why_not_read(root, named, &real);
        if is_markdown { reason } else { reason.or_else(|| self.why_private(root, &real)) }
    }

    /// The reason why the agent may not read a file, worded to follow the file's name in a
    /// sentence. For a symbolic link, both the link's path and its target's are checked.
    fn why_not_read(&self, root: &Path, named: &Path, real: &Path) -> Option<String> {
        let by_name = |path: &Path| {
            let relative = path.strip_prefix(root).ok()?;
            if lower_case_parts(relative).any(|part| part.ends_with(".git")) {
                return Some("is among git's own files".to_owned());
            }
            if is_credential_file(relative) {
                return Some("is of a kind that holds credentials".to_owned());
            }
            let settings = self.rules.denied_by(path, root, &self.checkout.main_root)?;
            Some(format!("is kept from agents by {}", settings.display()))
        };
        let by_link = || if named == real { None } else { by_name(named) };
        by_name(real).or_else(by_link).or_else(|| {
            let is_linked = real.is_file() && link_count(real).is_ok_and(|count| count > 1);
            is_linked.then(|| "is a hard link, and its other names cannot be checked".to_owned())
        })
    }

    fn why_private(&self, root: &Path, real: &Path) -> Option<String> {
        if is_output(real.strip_prefix(root).ok()?) {
            return None;
        }
        // The file may be in a nested repository, which has its own ignore rules.
        let nearest =
            Checkout::find(real.parent()?, &self.call.shared.environment.user_home).ok()?;
        match nearest.ignores(real) {
            Some(false) => None,
            Some(true) => {
                Some("is ignored by git, and is not a log or a build's output".to_owned())
            }
            None => Some("may be private, since git did not say whether it is ignored".to_owned()),
        }
    }
}

/// Checks that the caller may read and write instruction files in `folder`.
pub fn permit_instructions(call: &Call, folder: &Path) -> Result<()> {
    // Allow a client that starts its MCP servers outside any project, since naming a folder is its
    // only way to choose one. Without git, also allow the folders above the starting folder, where
    // the project's instructions may be.
    let may_name = call
        .place
        .start
        .as_ref()
        .is_none_or(|start| !start.is_git() && start.root.starts_with(folder));
    if call.caller.is_person() || may_name || own_root(call, folder).is_some() {
        return Ok(());
    }
    Err(not_its_project(call))
}

/// The root of the project that contains `path`, if the agent may read files there: it was started
/// in that project or one of its worktrees, or its grant lists the project. Passing a folder as the
/// `workspace` argument is not enough.
fn own_root<'a>(call: &'a Call, path: &Path) -> Option<&'a Path> {
    if call.caller.mount().is_some_and(|mount| !path.starts_with(&mount.host)) {
        return None;
    }
    let (start, members) = (call.place.start.as_ref(), &call.place.members);
    let is_granted = call.caller.granted_workspaces().any(|id| members.contains(&id));
    let named = call.place.checkout.as_ref().filter(|named| {
        is_granted || start.is_some_and(|start| start.main_root == named.main_root)
    });
    start
        .into_iter()
        .chain(named)
        .map(|checkout| &*checkout.root)
        .find(|root| path.starts_with(root))
}

fn not_its_project(call: &Call) -> Failure {
    let name = call.caller.name();
    let cause = format!("That is outside the project in which {name} was started.");
    let next_step = format!(
        "Use your own tools, or ask the person to run `baton agent grant {name} --add-workspace FOLDER`."
    );
    Error::denied(cause, next_step).into()
}

fn is_output(relative: &Path) -> bool {
    let mut folders = Vec::from_iter(lower_case_parts(relative));
    let name = folders.pop().unwrap_or_default();
    name.split(['.', '-', '_']).any(|word| OUTPUT_WORDS.contains(&word))
        || folders.iter().any(|folder| OUTPUT_FOLDERS.contains(&folder.as_str()))
}

fn lower_case_parts(path: &Path) -> impl Iterator<Item = String> {
    path.iter().map(|part| part.to_string_lossy().to_lowercase())
}

#[cfg(unix)]
fn link_count(file: &Path) -> io::Result<u64> {
    Ok(std::os::unix::fs::MetadataExt::nlink(&file.metadata()?))
}

#[cfg(windows)]
fn link_count(file: &Path) -> io::Result<u64> {
    Ok(winapi_util::file::information(std::fs::File::open(file)?)?.number_of_links())
}
