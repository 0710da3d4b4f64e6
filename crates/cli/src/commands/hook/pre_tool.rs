//! The hook before a tool runs. It asks the daemon and, if that is slow or gone, checks the rules itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_api::constraint::Verdict;
use baton_api::event::{Bundle, PublishContextEvent};
use baton_api::snapshot::SnapshotBeforeDiscard;
use baton_api::wire::Origin;
use baton_api::{Code, Error, Home, Result};
use baton_clients::hook::{Invocation, Reply};
use baton_clients::process::ClientProcess;
use baton_core::Fallback;
use jiff::Timestamp;
use serde_json::Value;

use super::task::Task;
use super::{Answer, Hook, MOST_PRE_TOOL_MS, Moment, discard, project_folders, publish};

/// How long to wait for the daemon before also checking the rules locally. The daemon nearly always answers within this
/// time.
const HEAD_START: Duration = Duration::from_millis(150);
/// The time allowed for checking the rules locally, even if the hook's timeout is shorter. Clients wait at least 5 s
/// for this hook.
const OWN_CHECK: Duration = Duration::from_secs(3);
/// The time allowed for looking up the most severe rule, which decides the verdict when the action could not be read.
const LAST_RESORT: Duration = Duration::from_millis(800);

/// An action that the agent is about to take, and the projects whose rules apply to it.
struct Proposal {
    event: PublishContextEvent,
    origins: Vec<Origin>,
}

impl Hook {
    pub(super) fn before_tool(&self, workspace: Option<String>, timeout: Duration) -> Answer {
        let began = Instant::now();
        let (deadline, hook) = (Timestamp::now().checked_add(timeout).ok(), self.clone());
        let reading = Task::start(move || {
            let (launch, mut invocation) = hook.read_invocation()?;
            let tool = invocation.payload.tool.take();
            let event = hook.event(Moment::PreTool, &invocation.payload, tool, &launch)?;
            let origin = |folder| Origin {
                deadline,
                ..super::origin(&invocation, folder, workspace.clone())
            };
            let (folder, launched_in) = project_folders(&invocation.payload);
            let origins = [folder].into_iter().chain(launched_in.map(Some)).map(origin).collect();
            Ok((invocation, Proposal { event, origins }))
        });
        let (invocation, proposal) = match reading.finish(began + timeout, "Reading the payload") {
            Ok(read) => read,
            Err(fault) => {
                let blank =
                    Invocation::read(self.client, Default::default(), &ClientProcess::find());
                // A malformed payload contains no action to block. A payload that was too large or too slow to read
                // might contain one.
                let unread = (fault.code != Code::InvalidArgument).then(Vec::new);
                return without_verdict(blank.as_ref(), unread, &fault);
            }
        };

        if invocation.payload.is_noise {
            return invocation.local_reply.into();
        }

        let proposal = Arc::new(proposal);
        let snapshot_due = began + timeout.max(Duration::from_millis(MOST_PRE_TOOL_MS.into()));
        let reply = |bundle| proposal.reply(&invocation, bundle, snapshot_due);
        let asking = proposal.start(publish);
        let early = asking.poll(began + timeout.min(HEAD_START));
        if let Some(Ok(bundle)) = early {
            return Answer::from(reply(bundle));
        }
        let checking =
            proposal.start(|origin, event| fallback()?.check(origin, event.action.clone()));
        // Prefer the daemon's verdict and wait the full timeout for it, since only the daemon knows about leases and
        // approvals.
        let fault =
            match early.unwrap_or_else(|| asking.finish(began + timeout, "The daemon's answer")) {
                Ok(bundle) => return Answer::from(reply(bundle)),
                Err(fault) => fault,
            };
        match checking.finish(began + timeout.max(OWN_CHECK), "The check") {
            Ok(bundle) => {
                let notice = || {
                    let text = format!("Baton: Rules are checked, but not leases. {fault}");
                    (fault.code == Code::StoreDamaged)
                        .then(|| invocation.reply(Reply::Notice, &text))
                };
                Answer {
                    reply: reply(bundle).or_else(notice),
                    outage: Some(format!("The rules were checked without the daemon. {fault}")),
                }
            }
            Err(own) => {
                let both =
                    Error::new(own.code, format!("{} {}", fault.cause, own.cause), fault.next_step);
                without_verdict(Some(&invocation), Some(proposal.origins.clone()), &both)
            }
        }
    }
}

type Judge = fn(&Origin, &PublishContextEvent) -> Result<Bundle>;

impl Proposal {
    /// The reply to the client. An action that may run and would discard work waits here for its snapshot.
    fn reply(
        &self,
        invocation: &Invocation,
        mut bundle: Bundle,
        deadline: Instant,
    ) -> Option<Value> {
        if bundle.discards.is_empty() || bundle.verdict == Some(Verdict::Block) {
            return Moment::PreTool.reply(invocation, bundle);
        }
        let request = SnapshotBeforeDiscard {
            paths: std::mem::take(&mut bundle.discards),
            conversation: self.event.hook.as_ref().map(|hook| hook.conversation.clone()),
        };
        let warning = discard::save_work(&self.origins[0], request, deadline);
        bundle.notice = baton_api::join_notices([bundle.notice, warning.clone()]);
        let notice = || Some(invocation.reply(Reply::Notice, &format!("Baton: {}", warning?)));
        Moment::PreTool.reply(invocation, bundle).or_else(notice)
    }

    /// Starts a thread that asks `judge` for a verdict in each project, and returns the strictest.
    fn start(self: &Arc<Self>, judge: Judge) -> Task<Bundle> {
        let proposal = self.clone();
        Task::start(move || {
            let mut strictest = judge(&proposal.origins[0], &proposal.event)?;
            if let Some(outside) = proposal.origins.get(1)
                && strictest.verdict != Some(Verdict::Block)
            {
                // Send the check for the second project under a different hook name, so that the daemon lets a single
                // approval cover both checks.
                let mut event = proposal.event.clone();
                event.hook.iter_mut().for_each(|hook| hook.name.push_str(" outside"));
                let bundle = judge(outside, &event)?;
                if bundle.verdict > strictest.verdict {
                    strictest = bundle;
                }
            }
            Ok(strictest)
        })
    }
}

fn fallback() -> Result<Fallback> {
    Ok(Fallback { home: Home::find()?, user_home: baton_core::user_home(Home::user()?) })
}

/// The reply when no verdict could be had: tells the person that the action was not checked. If there was an action
/// that could not be read, `unread` lists its projects, and it is treated as breaking their most severe rule.
fn without_verdict(
    invocation: Option<&Invocation>,
    unread: Option<Vec<Origin>>,
    fault: &Error,
) -> Answer {
    let verdict = unread.and_then(|origins| {
        let looking = Task::start(move || fallback()?.verdict_on_unread(&origins));
        looking.poll(Instant::now() + LAST_RESORT)?.ok()
    });
    let (reply, outcome) = match verdict.unwrap_or_default() {
        Verdict::Block => (Reply::Deny, "so it is denied"),
        Verdict::Warn => (Reply::Warn, "and may break one"),
        Verdict::Pass => (Reply::Notice, "and goes ahead"),
    };
    let text = format!("This action could not be checked against the rules, {outcome}. {fault}");
    Answer {
        reply: invocation.map(|invocation| invocation.reply(reply, &format!("Baton: {text}"))),
        outage: Some(text),
    }
}
