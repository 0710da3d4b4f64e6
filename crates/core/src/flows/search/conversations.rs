//! A conversation as a search result: what it was asked and, when a file is searched for, what it
//! decided.

use baton_api::memory::QueryFacts;
use baton_api::search::{Hit, HitKind};
use baton_log::Id;
use itertools::Itertools;
use jiff::Timestamp;

use super::{Searcher, excerpt};
use crate::flows::checkpoints::tasks::{self, AFTER_LAST_RECORD};
use crate::kernel::Result;
use crate::kernel::agent::{self, ConversationId};
use crate::kernel::boundary::Gate;
use crate::kernel::ids::TypedId;
use crate::kernel::sql::{IdList, Sql};
use crate::subjects::conversation::{self, Conversation};
use crate::subjects::memory;
use crate::subjects::work::WORKSPACE;

const DECISIONS_SHOWN: usize = 3;

pub fn hit(searcher: &Searcher<'_>, id: Id) -> Result<Option<Hit>> {
    let gate = searcher.gate;
    let loaded = conversation::load(gate.db, searcher.sessions, ConversationId(id))?;
    let Some(it) = loaded.filter(|it| searcher.is_everywhere || tasks::is_readable(gate, it))
    else {
        return Ok(None);
    };
    let file = searcher.named_file(&it.touched_files());
    // The index still has the words of a trace that was hidden less than an hour ago.
    if it.trace.is_none() && file.is_none() {
        return Ok(None);
    }
    tasks::record_access(gate, &it)?;

    let (excerpt, decided);
    let mut asked = it.title();
    if let Some(file) = &file {
        asked = request_behind(&it, file).or(asked);
        (excerpt, decided) = (it.last_message().map(str::to_owned), decisions(gate, &it)?);
    } else {
        let title = asked.unwrap_or_default();
        (excerpt, decided) =
            (excerpt::best(searcher.query, title, it.searched_lines()), Vec::new());
    }
    let asked = asked.unwrap_or_default().to_owned();
    Ok(Some(Hit {
        state: Some(it.state(gate.call.now).to_owned()),
        work_id: it.work.map(|work| work.show()),
        excerpt,
        decided,
        file,
        ..Hit::new(HitKind::Conversation, it.id.show(), it.agent.clone(), it.active_at(), asked)
    }))
}

/// The request that the conversation was working on when it last edited `file`.
fn request_behind<'a>(conversation: &'a Conversation, file: &str) -> Option<&'a str> {
    let is_edit = |step| conversation.edited_by(step).as_deref() == Some(file);
    conversation.title_at(conversation.steps().iter().rposition(is_edit)?)
}

/// The last decisions that the conversation's agent recorded while the conversation went on, in a
/// checkpoint or by themselves.
fn decisions(gate: &Gate<'_>, conversation: &Conversation) -> Result<Vec<String>> {
    let Some(began_at) = conversation.began_at() else { return Ok(Vec::new()) };
    let last_at = conversation.active_at().max(conversation.checkpointed_at.unwrap_or_default());
    let (agent, times) = (agent::id(&conversation.agent), [began_at, last_at + AFTER_LAST_RECORD]);

    let sql = format!(
        "SELECT saved.entry FROM view_checkpoints saved CROSS JOIN view_work work USING (subject)
               WHERE time BETWEEN ? AND ? AND saved.agent = ? AND subject = coalesce(?, subject)
               AND {WORKSPACE} IN (SELECT unhex(value) FROM json_each(?))
               AND saved.entry IN (SELECT entry FROM search_texts) ORDER BY time"
    );
    let [from, to] = times.map(Timestamp::as_millisecond);
    let members = IdList(&gate.call.place.members);
    let mut entries: Vec<Id> =
        gate.db.column(&sql, (from, to, agent, conversation.work, members))?;
    if gate.call.caller.may_call::<QueryFacts>() {
        entries.extend(memory::hits::decisions_between(gate, agent, times)?);
    }
    let hits = entries.into_iter().tail(DECISIONS_SHOWN).map(|id| memory::hits::of_fact(gate, id));
    hits.flatten_ok().map_ok(|hit| hit.text).collect()
}
