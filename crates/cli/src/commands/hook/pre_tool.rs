//! The hook before a tool runs. It asks the daemon and, if that is slow or gone, checks the rules itself.

use std::sync::Arc;
use std::time::{Duration, Instant};

use baton_api::constraint::Verdict;
use baton_api::event::{Bundle, PublishContextEvent};
use baton_api::wire::Origin;
use baton_api::{Code, Error, Home, Result};
use baton_clients::hook::{Invocation, Reply};
use baton_clients::process::ClientProcess;
use baton_core::Fallback;
use jiff::Timestamp;

use super::task::Task;
use super::{Answer, Hook, Moment, project_folders, publish};

/// How long the daemon has to itself. It nearly always answers within this, and the hook's own check is then spared.
const HEAD_START: Duration = Duration::from_millis(150);
/// How long the hook's own check may take, however short the timeout. Clients wait 5 s or more.
const OWN_CHECK: Duration = Duration::from_secs(3);
/// For looking up the most severe rule, when the action could not be read.
const LAST_RESORT: Duration = Duration::from_millis(800);

/// A proposed action, and the places whose rules it must keep.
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
                // A malformed payload proposes nothing, but one that is too large or too slow may.
                let unread = (fault.code != Code::InvalidArgument).then(Vec::new);
                return without_verdict(blank.as_ref(), unread, &fault);
            }
        };

        let proposal = Arc::new(proposal);
        let asking = proposal.start(publish);
        let early = asking.poll(began + timeout.min(HEAD_START));
        if let Some(Ok(bundle)) = early {
            return Answer::from(Moment::PreTool.reply(&invocation, bundle));
        }
        let checking =
            proposal.start(|origin, event| fallback()?.check(origin, event.action.clone()));
        // Only the daemon knows of leases and approvals, so it gets all of its time.
        let fault =
            match early.unwrap_or_else(|| asking.finish(began + timeout, "The daemon's answer")) {
                Ok(bundle) => return Answer::from(Moment::PreTool.reply(&invocation, bundle)),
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
                    reply: Moment::PreTool.reply(&invocation, bundle).or_else(notice),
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
    /// Gets the strictest of `judge`'s verdicts on the action, one for each place.
    fn start(self: &Arc<Self>, judge: Judge) -> Task<Bundle> {
        let proposal = self.clone();
        Task::start(move || {
            let mut strictest = judge(&proposal.origins[0], &proposal.event)?;
            if let Some(outside) = proposal.origins.get(1)
                && strictest.verdict != Some(Verdict::Block)
            {
                // As a hook of its own, so that one approval passes both.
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
    Ok(Fallback { home: Home::find()?, user_home: Home::user()? })
}

/// Tells the person that the action was not checked. If there is an action that could not be read, `unread` says where
/// it would run, and it counts as breaking the most severe rule there.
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
