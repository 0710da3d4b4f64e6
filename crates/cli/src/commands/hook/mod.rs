//! `baton hook`: turns a coding agent's hook payload into an event for the daemon, and the daemon's answer into that
//! agent's reply format.
//!
//! It always exits promptly and with status 0, because clients wait for their hooks and treat exit status 2 as a
//! denial.

mod discard;
mod input;
mod pre_tool;
mod task;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use baton_api::constraint::{ProposedAction, Verdict};
use baton_api::event::{self, Bundle, ContextEvent, PublishContextEvent};
use baton_api::wire::{Identity, Origin};
use baton_api::{Client, Code, Home, Result, outage};
use baton_clients::hook::{BRIEF_HEADING, Invocation, Payload, Reply, Tool};
use baton_clients::process::ClientProcess;
use baton_clients::{ADAPTERS, Adapter};
use baton_server::Config;
use baton_workspace::Checkout;
use jiff::Timestamp;
use serde_json::Value;

use self::input::{bad_payload, read_object};
use self::task::Task;
use super::setup::client_parser;
use crate::console::{self, Console, word};

/// The default wait for the daemon. Together with [`GRACE`], it fits in the one second that a client may allow a hook
/// while shutting down.
const TIMEOUT_MS: u32 = 800;
/// The start hook waits longer for the daemon, because a late brief is better than none.
const START_TIMEOUT_MS: u32 = 3000;
/// The most that [`TIMEOUT_VARIABLE`] can raise the pre-tool hook's timeout to. A client that gives up on a hook runs
/// the tool unchecked.
const MOST_PRE_TOOL_MS: u32 = 4000;
const TIMEOUT_VARIABLE: &str = "BATON_HOOK_TIMEOUT";
/// The time allowed for printing the reply, which blocks if the client does not read it.
const PRINTING: Duration = Duration::from_secs(1);
/// Extra time, after the timeout, for writing a failure to the file that records failed hooks, which could block.
const GRACE: Duration = Duration::from_millis(100);

#[derive(Clone, clap::Args)]
pub struct Hook {
    /// The client whose settings hold the hook
    #[arg(value_parser = client_parser(|adapter| adapter.hooks.is_some()), ignore_case = true)]
    client: &'static Adapter,
    moment: Moment,
    /// Stop waiting for the daemon after this long [default: 3000 for start, else 800]
    #[arg(long, env = TIMEOUT_VARIABLE, value_name = "MILLISECONDS")]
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
    /// A turn has ended, for any reason, or the client is exiting
    Stop,
    /// The context is about to be compacted
    Compact,
}

/// The result of a hook: the reply to print, and any failure to record for `baton status`.
#[derive(Default)]
struct Answer {
    reply: Option<Value>,
    outage: Option<String>,
}

impl From<Option<Value>> for Answer {
    fn from(reply: Option<Value>) -> Self {
        Self { reply, outage: None }
    }
}

impl Hook {
    pub fn run(self, console: &Console) -> ExitCode {
        let name = format!("{} {}", self.client.id, word(self.moment));
        let (began, timeout) = (Instant::now(), self.timeout());
        let workspace = console.workspace().map(str::to_owned);
        let Answer { reply, outage } = if self.moment == Moment::PreTool {
            self.before_tool(workspace, timeout)
        } else {
            let answering = Task::start(move || self.answer(workspace));
            match answering.finish(began + timeout, "The payload or the daemon's answer") {
                Ok(reply) => reply.into(),
                // The person has revoked this agent or denied it the capability. That is deliberate, so it is not
                // recorded as a failure.
                Err(error) if matches!(error.code, Code::Revoked | Code::CapabilityDenied) => {
                    Answer::default()
                }
                Err(error) => Answer { reply: None, outage: Some(error.to_string()) },
            }
        };

        // Printing the reply gets more time than recording a failure, because a denial must reach the client.
        if let Some(reply) = reply {
            finish_within(PRINTING, move || drop(writeln!(std::io::stdout(), "{reply}")));
        }
        if let Some(cause) = outage {
            let left = timeout.saturating_sub(began.elapsed());
            finish_within(left + GRACE, move || note_outage(&name, &cause));
        }
        ExitCode::SUCCESS
    }

    fn timeout(&self) -> Duration {
        let is_for_all_hooks =
            |given: u32| std::env::var(TIMEOUT_VARIABLE).is_ok_and(|it| it.parse() == Ok(given));
        let milliseconds = match (self.moment, self.timeout) {
            (Moment::PreTool, Some(given)) if is_for_all_hooks(given) => {
                given.min(MOST_PRE_TOOL_MS)
            }
            (_, Some(given)) => given,
            (Moment::Start, None) => START_TIMEOUT_MS,
            (_, None) => TIMEOUT_MS,
        };
        Duration::from_millis(milliseconds.into())
    }

    fn read_invocation(&self) -> Result<(ClientProcess, Invocation)> {
        let launch = ClientProcess::find();
        let invocation = Invocation::read(self.client, read_object()?, &launch)
            .ok_or_else(|| bad_payload("this client has no hooks"))?;
        if let Ok(data) = Home::find() {
            baton_clients::note_firing(&data, &invocation.caller.id, &word(self.moment));
        }
        Ok((launch, invocation))
    }

    fn answer(&self, workspace: Option<String>) -> Result<Option<Value>> {
        let ends_at = Timestamp::now() + self.timeout();
        let (launch, invocation) = self.read_invocation()?;
        let payload = &invocation.payload;
        if payload.is_noise {
            return Ok(None);
        }
        let mut origin = origin(&invocation, project_folders(payload).0, workspace);
        origin.answer_by = (self.moment == Moment::Start).then_some(ends_at);
        let mut moment = self.moment;
        let mut bundle = publish(&origin, &self.event(moment, payload, None, &launch)?)?;
        if moment == Moment::Prompt && invocation.has_lost_brief(may_read) {
            (moment, origin.answer_by) = (Moment::Start, Some(ends_at));
            let compacted = Payload { after_compaction: true, ..payload.clone() };
            bundle = publish(&origin, &self.event(moment, &compacted, None, &launch)?)?;
        }
        Ok(moment.reply(&invocation, bundle))
    }

    fn event(
        &self,
        moment: Moment,
        payload: &Payload,
        tool: Option<Tool>,
        launch: &ClientProcess,
    ) -> Result<PublishContextEvent> {
        // Several events can trigger the start hook. They all get one name, so that the daemon treats them as the same
        // source of briefs.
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
    /// Converts the daemon's answer to the client's reply format. Returns `None` if there is nothing to print.
    fn reply(self, invocation: &Invocation, bundle: Bundle) -> Option<Value> {
        let reply = match (self, bundle.verdict) {
            (_, Some(Verdict::Block)) => Reply::Deny,
            (_, Some(Verdict::Warn)) => Reply::Warn,
            _ if bundle.interventions.is_empty() => return None,
            (Moment::Start, _) => Reply::Context,
            (Moment::Stop, _) => Reply::Continue,
            (Moment::Prompt | Moment::PreTool | Moment::Compact, _) => return None,
        };
        let texts = bundle.interventions.into_iter().map(|said| said.text);
        let lines: Vec<_> = texts.chain(bundle.notice).collect();
        let text = match reply {
            Reply::Context => format!("{BRIEF_HEADING}\n{}", lines.join("\n")),
            _ => format!("Baton: {}", lines.join("\n")),
        };
        Some(invocation.reply(reply, &text))
    }
}

fn origin(invocation: &Invocation, folder: Option<PathBuf>, workspace: Option<String>) -> Origin {
    let identity = Identity::Agent(invocation.caller.id.to_string());
    Origin { identity, folder, workspace, ..Origin::default() }
}

/// Sends an event to the daemon, which is started if need be.
fn publish(origin: &Origin, event: &PublishContextEvent) -> Result<Bundle> {
    Client::new(Home::find()?, origin.clone())?.starting(console::program()?).call(event)
}

/// Handles a command-line error in `baton hook` without clap's exit status 2, which a client would treat as a denial.
/// Returns `None` for any other command.
pub fn exit_on_usage_error(error: &clap::Error, baton: &clap::Command) -> Option<ExitCode> {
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
    let has_word = |wanted: &str| words.iter().any(|word| word.eq_ignore_ascii_case(wanted));
    let client = ADAPTERS.iter().find(|it| has_word("pre-tool") && has_word(&it.id.to_string()));
    let invocation =
        client.and_then(|it| Invocation::read(it, Default::default(), &ClientProcess::find()));
    finish_within(Duration::from_millis(TIMEOUT_MS.into()), move || {
        let fault = usage.split("\n\n").next().unwrap_or_default();
        if let Some(invocation) = invocation {
            let text =
                format!("Baton: No rule is checked until `baton setup` mends this hook: {fault}");
            let _ = writeln!(std::io::stdout(), "{}", invocation.reply(Reply::Notice, &text));
        }
        note_outage("hook", fault);
        let _ = write!(std::io::stderr(), "{usage}");
    });
    Some(ExitCode::SUCCESS)
}

/// The folders whose rules apply. The first is the repository that the agent is in now, or else the folder where it
/// started. The second is the starting folder if that is a different project: changing directory must not escape its
/// rules.
fn project_folders(payload: &Payload) -> (Option<PathBuf>, Option<PathBuf>) {
    let checkout =
        |folder: &PathBuf| Checkout::find(folder, &baton_core::user_home(Home::user().ok()?)).ok();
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
        None => {
            // A client that was opened outside any project, such as in the home folder, has no rules of its own to keep.
            let began = began.filter(|began| here.is_none() || checkout(began).is_some());
            (began.or(here).or_else(|| std::env::current_dir().ok().filter(is_usable)), None)
        }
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

/// Runs `work` on another thread, and waits for it no longer than `limit`.
fn finish_within(limit: Duration, work: impl FnOnce() + Send + 'static) {
    let task = Task::start(move || {
        work();
        Ok(())
    });
    task.poll(Instant::now() + limit);
}
