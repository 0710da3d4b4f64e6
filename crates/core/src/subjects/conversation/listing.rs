//! The operations that show the person what Baton has stored about conversations.

use baton_api::conversation::{
    ConversationDetail, ConversationList, ConversationSummary, GetConversation, ListConversations,
};
use baton_api::printable;
use baton_recall::tokens;
use jiff::Timestamp;
use rusqlite::Connection;

use super::{Conversation, Sources, table};
use crate::kernel::agent::ConversationId;
use crate::kernel::ids::TypedId;
use crate::kernel::page::Paging;
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result, clock};

const TITLE_TOKENS: usize = 40;
/// When a conversation took over from another, which took over from another, this is how many links
/// are followed back to find a title.
const MOST_HANDOVERS: usize = 8;

/// Lists the conversations of the caller's project, or of all projects if the caller is in none.
pub fn list(call: &Call, input: ListConversations) -> Result<ConversationList> {
    const MATCHING: &str =
        "(?1 OR project IN (SELECT value FROM json_each(?2))) AND active > 0 AND weight > 0";
    let paging = Paging::<usize>::new(input.limit, input.cursor.as_deref())?;
    let (sources, skipped) = (Sources::current(call), paging.after.unwrap_or(0));
    super::read_project(call, &sources)?;
    let page = call.read(|db| {
        let everywhere = call.place.checkout.is_none();
        let folders = serde_json::to_string(&table::project_keys(db, call)?)?;
        let sql = format!("SELECT count(*) FROM conversations WHERE NOT is_erased AND {MATCHING}");
        let total: usize = db.value(&sql, (everywhere, &folders))?.unwrap_or(0);
        let condition =
            format!("{MATCHING} ORDER BY iif(active > ?5, ?6, active) DESC, id LIMIT ?3 OFFSET ?4");
        let [future, seen] =
            [call.now + clock::TOLERANCE, clock::steady_since(call)].map(Timestamp::as_millisecond);
        let rows = table::select(
            db,
            &sources,
            &condition,
            (everywhere, &folders, paging.rows, skipped, future, seen),
        )?;
        let numbered = (skipped + 1..)
            .zip(&rows)
            .map(|(place, it)| Ok((place, summary(db, call, &sources, it)?)));
        paging.fill(total.saturating_sub(skipped), numbered)
    })?;
    Ok(ConversationList {
        conversations: page.rows,
        left_out: page.left_out,
        next_cursor: page.next_cursor,
    })
}

pub fn get(call: &Call, input: GetConversation) -> Result<ConversationDetail> {
    let id = ConversationId::parse(&input.conversation_id)?;
    let sources = Sources::current(call);
    call.read(|db| {
        let conversation = table::require(db, &sources, id)?;
        let summary = summary(db, call, &sources, &conversation)?;
        Ok(ConversationDetail { summary, trace: conversation.trace })
    })
}

/// A conversation's title, which is the person's request. A conversation started by `baton continue`
/// has no request, so it borrows the title of the task that it took over.
fn title(
    db: &Connection,
    sources: &Sources,
    conversation: &Conversation,
) -> Result<Option<String>> {
    let (None, Some(mut handed)) = (conversation.title(), conversation.handed()) else {
        return Ok(conversation.title().map(printable));
    };
    for _ in 0..MOST_HANDOVERS {
        let mut earlier = table::of_work(db, sources, handed)?;
        earlier.extend(table::load(db, sources, ConversationId(handed.0))?);
        if let Some(title) = earlier.iter().find_map(Conversation::title) {
            return Ok(Some(format!("Carrying on: {}", printable(title))));
        }
        let Some(next) = earlier.iter().find_map(Conversation::handed) else { break };
        handed = next;
    }
    Ok(Some("Carrying on earlier work".to_owned()))
}

pub fn summary(
    db: &Connection,
    call: &Call,
    sources: &Sources,
    conversation: &Conversation,
) -> Result<ConversationSummary> {
    let title = title(db, sources, conversation)?;
    Ok(ConversationSummary {
        conversation_id: conversation.id.show(),
        agent: conversation.agent.clone(),
        folder: conversation.root.clone(),
        title: title.map(|title| tokens::clip(&title, TITLE_TOKENS).into_owned()),
        running: conversation.is_running(call.now),
        ending: conversation.ending(),
        active_at: conversation.active_at(),
        work_id: conversation.work.map(|work| work.show()),
    })
}
