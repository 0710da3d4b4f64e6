//! Answers the events that a client's hooks, or an agent itself, report: a session starts, a turn
//! begins or ends, a file is opened, or an action is proposed. An answer draws on work, rules,
//! leases and facts, but includes only what the caller has permission to read.

mod action;
mod fallback;
mod file;
mod reserved;
mod start;
mod turn;
mod work;
mod workspace_files;

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use baton_api::approval::Approval;
use baton_api::constraint::{Breach, Verdict};
use baton_api::event::{
    Bundle, ContextEvent, Hook, Intervention, PublishContextEvent, Slot, TriggerDecision,
};
use baton_api::lease::Lease;
use baton_api::{Error, limits};
use baton_log::Migration;
use baton_recall::tokens;

pub use self::fallback::Fallback;
pub use self::reserved::persons_command;
use self::workspace_files::WorkspaceFiles;
use crate::kernel::agent::{self, Role};
use crate::kernel::budget::Budget;
use crate::kernel::{Call, Result, Subject, sql};
use crate::subjects::work::marks;
use crate::subjects::{conversation, init};

pub static SUBJECT: Subject = Subject {
    migrations: &[
        Migration {
            name: "event/1",
            sql: "CREATE TABLE turns (seat BLOB, conversation BLOB, time INTEGER NOT NULL, tree BLOB, greeted_by TEXT,
                              greeted INTEGER, asked INTEGER, PRIMARY KEY (seat, conversation)) WITHOUT ROWID;",
        },
        Migration { name: "event/2", sql: "ALTER TABLE turns ADD COLUMN first_commit TEXT" },
        Migration { name: "event/3", sql: "DROP TABLE turns" },
    ],
    operations: |router| {
        router.on(publish);
        router.on(action::try_command);
    },
    ..Subject::EMPTY
};

const DEFAULT_BUDGET: usize = 1000;
/// The token budget for an answer to a hook. It stays below the size that clients accept from a hook.
const HOOK_BUDGET: usize = 2000;
/// The budget of a start hook's answer once the workspace's files are added. Codex accepts 2,500 tokens.
const HOOK_BUDGET_WITH_FILES: usize = 2450;
/// The smallest token budget accepted. With less, not even one message to the agent would fit.
const SMALLEST_BUDGET: usize = 200;
/// Tokens reserved for the verdict and the notice in the answer to an event, on top of the usual
/// overhead.
const FRAME_TOKENS: usize = 20;
const QUOTED_TOKENS: usize = 80;

/// The answer to an event, most urgent message first, before it is cut to the token budget.
#[derive(Default)]
struct Draft {
    interventions: Vec<Intervention>,
    left_out: usize,
    verdict: Option<Verdict>,
    understood: Option<bool>,
    discards: Vec<PathBuf>,
    /// The workspace's instruction files. They are added last, in the room that the other messages leave.
    workspace_files: Option<WorkspaceFiles>,
}

impl Draft {
    fn say(&mut self, slot: Slot, about_id: Option<String>, text: String) {
        self.interventions.push(Intervention { slot, text, about_id });
    }

    fn rule(&mut self, lead: &str, rule: Breach) {
        let Breach { constraint_id, declared_by, severity, assertion, because } = rule;
        let because =
            because.map_or_else(String::new, |act| format!(" It would: {}.", quote(&act)));
        let severity = format!("{severity:?}").to_lowercase();
        let rule = quote(&assertion);
        let text = format!("{lead} the {severity} rule {rule}, set by {declared_by}.{because}");
        self.say(Slot::Warning, Some(constraint_id), text);
    }

    fn lease(&mut self, call: &Call, lease: Lease) {
        let Lease { id, holder, resource, reason, expires_at_unix_ms, .. } = lease;
        let until = sql::time(expires_at_unix_ms).strftime("%F %R UTC");
        let reason =
            reason.map_or_else(String::new, |reason| format!(", saying {}", quote(&reason)));
        let holder = if holder == call.caller.name() {
            format!("Another conversation of {holder}")
        } else {
            holder
        };
        let text = format!("{holder} has leased {} until {until}{reason}.", quote(&resource));
        self.say(Slot::Warning, Some(id), text);
    }

    fn approval(&mut self, approval: Approval) {
        let Approval { request_id, status, action, next_step, .. } = approval;
        let status = format!("{status:?}").to_lowercase();
        let text = format!("Request {request_id} for {} is {status}. {next_step}", quote(&action));
        self.say(Slot::Approval, Some(request_id), text);
    }
}

fn publish(call: &Call, input: PublishContextEvent) -> Result<Bundle> {
    let is_hook = input.hook.is_some();
    let call = &match &input.hook {
        Some(hook) => conversation::entered(call, &hook.conversation),
        // Detecting what a turn changed needs a conversation to store the previous state in. For an
        // agent without hooks, treat all its calls in this worktree as one long conversation.
        None if matches!(input.event, ContextEvent::TurnBegan | ContextEvent::TurnEnded)
            && call.caller.conversation.is_none() =>
        {
            conversation::entered(call, &marks::agent_worktree_id(call).to_string())
        }
        None => call.clone(),
    };
    // A hook's check of an action runs even for an agent whose access was revoked. Otherwise
    // revoking an agent would exempt it from the rules.
    let is_bound_anyway = is_hook
        && input.event == ContextEvent::ActionProposed
        && call.caller.role == Role::LocalAgent;
    if !is_bound_anyway {
        admit(call)?;
    }
    let budget = input.token_budget.unwrap_or(if is_hook { HOOK_BUDGET } else { DEFAULT_BUDGET });
    if budget < SMALLEST_BUDGET {
        let cause = format!("No bundle fits a `token_budget` of {budget}.");
        return Err(Error::invalid(cause, format!("Give at least {SMALLEST_BUDGET}.")).into());
    }
    let with_files = input.token_budget.unwrap_or(HOOK_BUDGET_WITH_FILES);
    let draft = draft(call, input, budget)?;

    let drafted =
        draft.interventions.len() + draft.left_out + usize::from(draft.workspace_files.is_some());
    if drafted > 0 && admit(call).is_ok() {
        init::note_use(call);
        // Failing to register the agent must not lose a denial, as on a full disk. A hook with a
        // deadline skips registering, so that it does not wait for the database writer.
        if call.deadline.is_none()
            && let Err(failure) = agent::register_caller(call)
        {
            tracing::warn!(error = %failure.0, "an agent was not registered");
        }
    }
    let mut interventions = Budget::new(Some(budget))?.less(FRAME_TOKENS).fit(
        draft.interventions,
        |intervention, room| {
            intervention.text = tokens::clip(&intervention.text, room).into_owned();
        },
    )?;
    let files = draft.workspace_files.map(|files| files.beside(&interventions, with_files));
    interventions.extend(files);
    let left_out = drafted - interventions.len();
    Ok(Bundle {
        decision: if drafted == 0 {
            TriggerDecision::NothingToSay
        } else {
            TriggerDecision::Intervene
        },
        verdict: draft.verdict,
        understood: draft.understood,
        interventions,
        left_out,
        discards: draft.discards,
        notice: (left_out > 0).then(|| match is_hook {
            true => format!("{left_out} more: call get_constraints."),
            false => "For more, raise token_budget or call get_constraints.".to_owned(),
        }),
    })
}

/// Fails if the caller's access was revoked, or its permissions do not cover this operation or
/// workspace.
fn admit(call: &Call) -> Result<()> {
    call.caller.permit(call.spec)?;
    call.caller.permit_entry(&call.place.members)
}

fn draft(call: &Call, input: PublishContextEvent, budget: usize) -> Result<Draft> {
    limits::NAME.check(input.hook.as_ref().map_or(0, |hook| hook.name.len()))?;
    match (input.event, input.hook) {
        (ContextEvent::WorkOpened, None) => work::opened(call, input.work_id, budget),
        (ContextEvent::WorkOpened, Some(hook)) => start::started(call, hook, input.work_id, budget),
        (ContextEvent::ContextCompacting, None) => work::compacting(call, input.work_id),
        (ContextEvent::ContextCompacting, Some(hook)) => turn::compacting(call, &hook),
        (ContextEvent::TurnBegan, hook) => turn::began(call, &hook.unwrap_or_default()),
        (ContextEvent::TurnEnded, hook) => {
            turn::ended(call, &hook.unwrap_or(Hook { may_continue: true, ..Hook::default() }))
        }
        (ContextEvent::FileInFocus, _) => file::in_focus(call, input.path),
        (ContextEvent::ActionProposed, hook) => action::proposed(call, input.action, hook.as_ref()),
    }
}

/// Quotes stored text for use inside one of Baton's sentences. Secrets are masked and quotation
/// marks are escaped, so that the text cannot pose as Baton's own words.
fn quote(text: &str) -> String {
    let text = baton_guard::secrets::mask(text).text;
    serde_json::json!(baton_api::printable(&tokens::clip(&text, QUOTED_TOKENS))).to_string()
}
