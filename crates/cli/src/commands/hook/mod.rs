//! `baton hook`: a client's payload becomes a context event, and the bundle becomes the client's reply.
//!
//! A client takes exit status 2 for a denial and waits for a slow hook, so this always exits with 0, and on time.

mod input;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use baton_api::constraint::{ProposedAction, Verdict};
use baton_api::event::{self, Bundle, ContextEvent, PublishContextEvent};
use baton_api::wire::{Identity, Origin};
use baton_api::{Client, Code, Home, Result, outage};
use baton_clients::Adapter;
use baton_clients::hook::{BRIEF_HEADING, Invocation, Payload, Reply, Tool};
use baton_clients::process::Launch;
use baton_server::Config;
use baton_workspace::Checkout;
use jiff::Timestamp;
use serde_json::Value;

use self::input::{bad_payload, read_object};
use super::setup::client_parser;
use crate::console::{self, Console, word};

/// With [`GRACE`], this is inside the one second that a client may give a hook while it is stopping.
const TIMEOUT_MS: u32 = 800;
/// A late brief is better than none.
const START_TIMEOUT_MS: u32 = 3000;
/// Beyond the timeout, for printing the reply or noting the outage, either of which could block.
const GRACE: Duration = Duration::from_millis(100);

#[derive(Clone, clap::Args)]
pub struct Hook {
    /// The client whose settings hold the hook
    #[arg(value_parser = client_parser(|adapter| adapter.hooks.is_some()), ignore_case = true)]
    client: &'static Adapter,
    moment: Moment,
    /// Give up after this long, and let the agent go on [default: 3000 for start, else 800]
    #[arg(long, env = "BATON_HOOK_TIMEOUT", value_name = "MILLISECONDS")]
    timeout: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
enum Moment {
    /// A session begins, or goes on after compaction
    Start,
    /// The person has sent a prompt
    Prompt,
    /// A tool is about to run
    PreTool,
    /// A turn has ended, however it did, or the client is leaving
    Stop,
    /// The context is about to be compacted
    Compact,
}

impl Hook {
    pub fn run(self, console: &Console) -> ExitCode {
        let name = format!("{} {}", self.client.id, word(self.moment));
        let default = if self.moment == Moment::Start { START_TIMEOUT_MS } else { TIMEOUT_MS };
        let timeout = Duration::from_millis(self.timeout.unwrap_or(default).into());
        let deadline = Instant::now() + timeout;
        let workspace = console.workspace().map(str::to_owned);
        let (sender, receiver) = mpsc::channel();
        // A thread that cannot start or that panics drops the sender, which ends the wait.
        let _ = thread::Builder::new().spawn(move || sender.send(self.answer(workspace)));
        let outcome = receiver.recv_timeout(timeout);

        // Counted from now if this thread woke late, so that a denial which it has is not lost.
        finish_by(deadline.max(Instant::now()) + GRACE, move || match outcome {
            Ok(Ok(None)) => {}
            Ok(Ok(Some(reply))) => drop(writeln!(std::io::stdout(), "{reply}")),
            // The person has shut this agent out, which is no fault.
            Ok(Err(error)) if matches!(error.code, Code::Revoked | Code::CapabilityDenied) => {}
            Ok(Err(error)) => note_outage(&name, &error.to_string()),
            Err(RecvTimeoutError::Timeout) => note_outage(
                &name,
                &format!(
                    "The payload or the daemon's answer took over {} ms.",
                    timeout.as_millis()
                ),
            ),
            Err(RecvTimeoutError::Disconnected) => note_outage(&name, "The hook crashed."),
        });
        ExitCode::SUCCESS
    }

    fn answer(&self, workspace: Option<String>) -> Result<Option<Value>> {
        let launch = Launch::of_client();
        let mut invocation = Invocation::read(self.client, read_object()?, &launch)
            .ok_or_else(|| bad_payload("this client has no hooks"))?;
        if invocation.payload.is_noise {
            return Ok(None);
        }
        let tool = invocation.payload.tool.take();
        let Invocation { caller, payload, .. } = &invocation;
        let (folder, launched_in) = project_folders(payload);
        let publish = |folder, event: &PublishContextEvent| {
            let (identity, workspace) = (Identity::Agent(caller.id.to_string()), workspace.clone());
            let client = Client::new(
                Home::find()?,
                Origin { identity, folder, workspace, ..Origin::default() },
            )?;
            client.starting(console::program()?).call(event)
        };
        let mut event = self.event(self.moment, payload, tool, &launch)?;
        let mut bundle = publish(folder.clone(), &event)?;
        if self.moment == Moment::PreTool
            && launched_in.is_some()
            && bundle.verdict != Some(Verdict::Block)
        {
            // As a hook of its own, so that one approval passes both.
            event.hook.iter_mut().for_each(|hook| hook.name.push_str(" outside"));
            let outer = publish(launched_in, &event)?;
            if outer.verdict > bundle.verdict {
                bundle = outer;
            }
        }
        let mut moment = self.moment;
        if moment == Moment::Prompt && invocation.has_lost_brief(may_read) {
            moment = Moment::Start;
            let compacted = Payload { after_compaction: true, ..payload.clone() };
            bundle = publish(folder, &self.event(moment, &compacted, None, &launch)?)?;
        }
        Ok(moment.reply(&bundle).map(|reply| {
            let texts = bundle.interventions.into_iter().map(|said| said.text);
            let lines: Vec<_> = texts.chain(bundle.notice).collect();
            let text = match reply {
                Reply::Context => format!("{BRIEF_HEADING}\n{}", lines.join("\n")),
                _ => format!("Baton: {}", lines.join("\n")),
            };
            invocation.reply(reply, &text)
        }))
    }

    fn event(
        &self,
        moment: Moment,
        payload: &Payload,
        tool: Option<Tool>,
        launch: &Launch,
    ) -> Result<PublishContextEvent> {
        // Whichever event leads to a start, it is the one hook that gives this client's brief.
        let occasion = if moment == Moment::Start { "start" } else { &payload.event };
        let hook = Some(event::Hook {
            name: format!("{:.100}", format!("{} {occasion}", self.client.id)),
            conversation: payload.conversation.clone(),
            after_compaction: payload.after_compaction,
            may_continue: payload.may_continue,
            session_file: payload.session_file.clone(),
            process: launch.process,
            is_headless: payload.is_headless,
            tool_call: payload.tool_call.clone(),
            ending: payload.ending,
            is_leaving: payload.is_leaving,
        });
        let mut action = ProposedAction::default();
        let event = match moment {
            Moment::Start => ContextEvent::WorkOpened,
            Moment::Prompt => ContextEvent::TurnBegan,
            Moment::Stop => ContextEvent::TurnEnded,
            Moment::Compact => ContextEvent::ContextCompacting,
            Moment::PreTool => {
                let tool = tool.ok_or_else(|| bad_payload("it names no tool"))?;
                let folder = payload.working_directory.as_ref().or(payload.opened_folder.as_ref());
                action.working_directory = folder.map(|folder| folder.display().to_string());
                (action.tool_name, action.tool_parameters) =
                    (Some(tool.name), Some(tool.parameters));
                ContextEvent::ActionProposed
            }
        };
        Ok(PublishContextEvent { event, action, hook, ..PublishContextEvent::default() })
    }
}

impl Moment {
    fn reply(self, bundle: &Bundle) -> Option<Reply> {
        match (self, bundle.verdict) {
            (_, Some(Verdict::Block)) => Some(Reply::Deny),
            (_, Some(Verdict::Warn)) => Some(Reply::Warn),
            _ if bundle.interventions.is_empty() => None,
            (Moment::Start, _) => Some(Reply::Context),
            (Moment::Stop, _) => Some(Reply::Continue),
            (Moment::Prompt | Moment::PreTool | Moment::Compact, _) => None,
        }
    }
}

/// Ends a `baton hook` whose command line is wrong. Any other is left to clap, which exits with 2.
pub fn excuse(error: &clap::Error, baton: &clap::Command) -> Option<ExitCode> {
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let command = words.iter().find_map(|word| baton.find_subcommand(word))?;
    if command.get_name() != "hook" || !error.use_stderr() {
        return None;
    }
    let spaced = words.windows(2).find(|pair| pair[0] == "--home").map(|pair| pair[1].as_ref());
    let joined = words.iter().find_map(|word| word.to_str()?.strip_prefix("--home="));
    if let Some(folder) = spaced.or(joined.map(std::path::Path::new)) {
        Home::choose(folder.to_owned());
    }
    let usage = error.to_string();
    finish_by(Instant::now() + Duration::from_millis(TIMEOUT_MS.into()), move || {
        note_outage("hook", usage.split("\n\n").next().unwrap_or_default());
        let _ = write!(std::io::stderr(), "{usage}");
    });
    Some(ExitCode::SUCCESS)
}

/// The repository that the agent is in, else where it began; and where it began, if that is another project, since
/// wandering off frees it from no rule.
fn project_folders(payload: &Payload) -> (Option<PathBuf>, Option<PathBuf>) {
    let checkout = |folder: &PathBuf| Checkout::find(folder, &Home::user().ok()?).ok();
    let is_usable = |folder: &PathBuf| folder.is_dir();
    let began = payload.opened_folder.clone().filter(is_usable);
    let here = payload.working_directory.clone().filter(is_usable);
    match here.as_ref().and_then(checkout).filter(Checkout::is_git) {
        Some(repository) => {
            let is_other = |began: &PathBuf| {
                checkout(began).is_some_and(|it| it.main_root != repository.main_root)
            };
            (here, began.filter(is_other))
        }
        None => (began.or(here).or_else(|| std::env::current_dir().ok().filter(is_usable)), None),
    }
}

/// Whether the person has agreed to a session file being read.
fn may_read(file: &Path) -> bool {
    Home::find().is_ok_and(|data| {
        Config::traces_enabled(&data)
            && baton_clients::session_folders(&data)
                .iter()
                .any(|(_, folder)| file.starts_with(folder))
    })
}

fn note_outage(hook: &str, cause: &str) {
    if let Ok(home) = Home::find() {
        outage::note(&home, hook, cause, Timestamp::now());
    }
}

/// Waits for `task`, but not past the deadline.
fn finish_by(deadline: Instant, task: impl FnOnce() + Send + 'static) {
    let (sender, receiver) = mpsc::channel();
    let _ = thread::Builder::new().spawn(move || {
        task();
        sender.send(())
    });
    let _ = receiver.recv_timeout(deadline.saturating_duration_since(Instant::now()));
}
