//! `baton conversation`: what Baton keeps of the chats in this project.

use baton_api::conversation::{
    ConversationDetail, ConversationList, ConversationSummary, GetConversation, ListConversations,
};
use baton_api::trace::{Event, Step};
use baton_api::{ago, printable};
use jiff::Timestamp;

use crate::console::{Console, Outcome, local_time, more, table, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List this project's conversations, newest first
    List {
        /// How many to list
        #[arg(long)]
        limit: Option<usize>,
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Print all that Baton keeps of a conversation
    Show {
        /// The conversation's id
        id: String,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::List { limit, cursor } => {
                console.show(&console.call(&ListConversations { limit, cursor })?, list)
            }
            Self::Show { id } => {
                console.show(&console.call(&GetConversation { conversation_id: id })?, detail)
            }
        }
    }
}

fn state(conversation: &ConversationSummary) -> String {
    if conversation.running { "running".to_owned() } else { word(conversation.ending) }
}

fn list(list: &ConversationList) -> String {
    let rows = list.conversations.iter().map(|conversation| {
        [
            conversation.conversation_id.clone(),
            conversation.agent.clone(),
            state(conversation),
            ago(conversation.active_at, Timestamp::now()),
            conversation.work_id.clone().unwrap_or_default(),
            conversation.title.clone().unwrap_or_default(),
        ]
    });
    let headings = ["CONVERSATION", "AGENT", "LAST TURN", "ACTIVE", "WORK", "ASKED"];
    table(headings, rows, "No conversation is known here.")
        + &more(list.left_out, list.next_cursor.as_deref())
}

fn detail(detail: &ConversationDetail) -> String {
    let summary = &detail.summary;
    let (agent, folder) = (&summary.agent, summary.folder.display());
    let mut lines = vec![format!("{agent} in {folder}; last turn: {}", state(summary))];
    match &detail.trace {
        None => lines.push("Its session file was not read.".to_owned()),
        Some(trace) => {
            lines.extend(trace.steps.iter().map(step));
            lines.extend(trace.todos.iter().map(|todo| format!("To do: {todo}")));
        }
    }
    lines.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
}

fn step(step: &Step) -> String {
    let what = match &step.event {
        Event::Request { text } => format!("Asked: {text}"),
        Event::Answer { question: None, text } => format!("Answered: {text}"),
        Event::Answer { question: Some(question), text } => {
            format!("Answered \"{question}\": {text}")
        }
        Event::Message { text } => format!("Said: {text}"),
        Event::Edit { path } => format!("Edited {}", path.display()),
        Event::Check { command, outcome } => format!("Checked with `{command}`: {}", word(outcome)),
        Event::Commit { id, subject } => {
            format!(
                "Committed {} {}",
                id.as_deref().unwrap_or_default(),
                subject.as_deref().unwrap_or_default()
            )
        }
        Event::Push { command } => format!("Pushed with `{command}`"),
        Event::Switch { branch } => format!("Switched to {branch}"),
    };
    format!("{} {what}", local_time(step.at))
}
