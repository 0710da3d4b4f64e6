use std::path::{Path, PathBuf};

use baton_api::init::{InitProblem, InitReport, InitStatus, InitWorkspace, StateSource};
use baton_api::{Home, Result, printable};
use baton_workspace::Checkout;
use baton_workspace::init::{self, Host, Options, Problem, Wake};
use jiff::Timestamp;
use serde::Serialize;

use super::init::workspace_folder;
use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Boot {
    /// The workspace's folder, or one inside it [default: the working directory]
    dir: Option<PathBuf>,
    /// Do not log this boot
    #[arg(long)]
    check: bool,
}

/// What state files such as STATE.md say, corrected by what INIT and the last checkpoint say.
#[derive(Serialize)]
struct Woken {
    #[serde(flatten)]
    wake: Wake,
    next_action_from: Option<StateSource>,
    behind: Option<InitProblem>,
    blockers: Vec<InitProblem>,
}

impl Boot {
    pub fn run(self, console: &Console) -> Outcome {
        let folder = workspace_folder(console, self.dir)?;
        let folder = dunce::canonicalize(&folder).unwrap_or(folder);
        let (root, asked_from) = locate(&folder)?;
        let check = InitWorkspace { check: true, ..InitWorkspace::default() };
        let report = console.at(asked_from).call(&check);

        let mut options = baton_core::init_options(Timestamp::now(), Host::default());
        options.released.extend(report.iter().flat_map(|report| report.released.clone()));
        let wake = init::boot(root, &Options { write: !self.check, ..options });
        let mut woken = Woken { wake, next_action_from: None, behind: None, blockers: Vec::new() };
        match report {
            Ok(report) => woken.correct_by(report),
            Err(error) => woken.wake.doubts.push(Problem {
                file: ".".to_owned(),
                line: 1,
                message: format!("The checkpoints were not checked. {}", error.cause),
                fix: error.next_step,
            }),
        }
        console.show(&woken, describe)
    }
}

/// The workspace around `folder`, and the folder to ask the daemon from. In a repository that is `folder` itself, since
/// a brief prefers the work that was done nearby.
fn locate(folder: &Path) -> Result<(&Path, &Path)> {
    let home = baton_core::user_home(Home::user()?);
    let repository = Checkout::find(folder, &home).ok().filter(Checkout::is_git);
    let mut candidates = folder.ancestors().take_while(|above| match &repository {
        Some(repository) => above.starts_with(&repository.root),
        None => Checkout::find(above, &home).is_ok(),
    });
    let root = candidates.find(|above| init::is_workspace(above)).unwrap_or(folder);
    let is_plain_subfolder =
        repository.is_some() && !baton_workspace::watch::has_instructions(folder);
    Ok((root, if is_plain_subfolder { folder } else { root }))
}

impl Woken {
    fn correct_by(&mut self, report: InitReport) {
        let (wake, blocked) = (&mut self.wake, InitStatus::Blocked.to_string());
        if report.next_action_from.is_some() {
            wake.next_action = report.next_action;
        }
        if report.status == InitStatus::Blocked {
            (wake.status, wake.needs_init) = (Some(blocked), true);
        } else if let Some(status) = report.work_status.filter(|_| !wake.was_declared_blocked) {
            wake.status = Some(status.as_str().to_uppercase());
        }
        (self.next_action_from, self.behind) = (report.next_action_from, report.behind);
        self.blockers = report.blockers;
    }
}

fn describe(Woken { wake, behind, blockers, .. }: &Woken) -> String {
    let fields = [
        ("Status", &wake.status),
        ("Objective", &wake.objective),
        ("Working on", &wake.working_on),
        ("Next action", &wake.next_action),
    ];
    let lines = (fields.into_iter())
        .filter_map(|(label, text)| Some(format!("{label}: {}", text.as_ref()?)))
        .chain(behind.iter().map(|it| format!("{} {}", it.message, it.fix)))
        .chain([format!("Open tasks: {}", wake.open_tasks)])
        .chain(blockers.iter().map(|blocker| format!("Blocker: {blocker}")))
        .chain(wake.doubts.iter().map(|doubt| format!("Doubt: {doubt}")))
        .chain(wake.needs_init.then(|| "Run `baton init` before going on.".to_owned()));
    lines.map(|line| printable(&line)).collect::<Vec<_>>().join("\n")
}
