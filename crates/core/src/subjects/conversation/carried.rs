//! Conversations as they travel to another device, which has neither their session files nor their folders.

use std::path::PathBuf;

use baton_api::trace::{Event, Step, Trace};
use baton_log::Id;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Conversation, Sources, Turn, table};
use crate::kernel::agent::ConversationId;
use crate::kernel::boundary::WorkId;
use crate::kernel::sql::Sql;
use crate::kernel::{Result, Tx, erasure};

/// What another device needs of a conversation. It names no folder on this device.
#[skip_serializing_none]
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Carried {
    pub id: ConversationId,
    pub agent: String,
    pub work: Option<WorkId>,
    pub took_over: Option<WorkId>,
    turn: Option<Turn>,
    checkpointed_at: Option<Timestamp>,
    /// The conversation's trace, with edited files named from the top of the worktree.
    pub trace: Option<Trace>,
}

impl Carried {
    pub fn of(conversation: &Conversation) -> Self {
        let relative = |step: &Step| match step.event {
            Event::Edit { .. } => {
                let path = conversation.edited_by(step)?.into();
                Some(Step { at: step.at, event: Event::Edit { path } })
            }
            _ => Some(step.clone()),
        };
        let trace = conversation.trace.as_ref().map(|trace| Trace {
            first_folder: None,
            folder: None,
            is_headless: conversation.is_headless(),
            steps: trace.steps.iter().filter_map(relative).collect(),
            ..trace.clone()
        });
        let Conversation { id, work, took_over, turn, checkpointed_at, .. } = *conversation;
        Self {
            id,
            agent: conversation.agent.clone(),
            work,
            took_over,
            turn,
            checkpointed_at,
            trace,
        }
    }

    /// Stores the conversation as one from `device`, in `workspace`. Nothing happens if it was erased, if it took place
    /// on this device, or if a later state of it is here.
    pub fn take_in(self, tx: &Tx<'_>, workspace: Id, device: &str) -> Result<()> {
        let (sources, id) = (Sources::current(tx), self.id);
        let known = table::load(tx.db, &sources, id)?;
        let arriving = Conversation {
            id,
            agent: self.agent.clone(),
            project: table::project_key(workspace),
            root: PathBuf::new(),
            device: Some(device.to_owned()),
            work: self.work.or(known.as_ref().and_then(|known| known.work)),
            took_over: self.took_over,
            turn: self.turn,
            checkpointed_at: self.checkpointed_at,
            trace: self.trace.filter(|_| sources.is_enabled()),
            ..Conversation::default()
        };
        if known
            .is_some_and(|known| known.device.is_none() || known.active_at() > arriving.active_at())
            || arriving.work.map_or(Ok(false), |work| erasure::was_erased_by_person(tx.db, work))?
        {
            return Ok(());
        }
        let trace = arriving.trace.as_ref().map(serde_json::to_string).transpose()?;
        let saved = table::update(tx, &sources, (&self.agent, id), |stored| *stored = arriving)?;
        let Some(trace) = saved.and(trace) else { return Ok(()) };
        // The person allowed this trace to be read on the other device, so it needs no client set up here.
        let row = (id, &self.agent, Timestamp::MAX.as_second() * 1000, trace);
        tx.db.run("REPLACE INTO traces VALUES (?, ?, ?, '', '{}', '', ?)", row)
    }
}
