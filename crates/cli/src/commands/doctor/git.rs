//! Whether git can be asked about the repository that `baton doctor` is run in.

use baton_api::Home;
use baton_workspace::{Checkout, GitFailure};

use super::Check;

/// Checks that git answers for the current repository. Returns `None` outside a repository.
pub fn check() -> Option<Check> {
    let checkout =
        Checkout::find(&std::env::current_dir().ok()?, &baton_core::user_home(Home::user().ok()?))
            .ok()?;
    let root = checkout.is_git().then(|| checkout.root.to_string_lossy())?;
    let Some(failure) = checkout.git_failure() else {
        return Some(Check::ok("git", format!("It reads {root}.")));
    };
    let fix = match failure {
        GitFailure::NotOwned => format!(
            "If you trust it, run `git config --global --add safe.directory {}`.",
            shlex::try_quote(&root).unwrap_or_default()
        ),
        GitFailure::Absent => "Install git.".to_owned(),
        GitFailure::Refused | GitFailure::TimedOut => "Run `git status` to see why.".to_owned(),
    };
    Some(Check::warning(
        "git",
        format!("Briefs for {root} are not checked, because {failure}."),
        fix,
    ))
}
