mod closing;

use baton_api::work::timeline::RetireStatements;
use baton_api::work::{
    self, Checkpoint, CheckpointDiff, CheckpointList, DiffCheckpoints, GetCheckpoint, GetWork,
    ListCheckpoints, ListWork, Status, WorkHistory, WorkList,
};
use baton_api::{Error, ago, printable};
use jiff::{Span, SpanRelativeTo, Timestamp, Unit};
use serde_json::{Value, json};

use self::closing::Selection;
use crate::console::{Console, Outcome, more, table};

#[derive(clap::Args)]
pub struct Resume {
    /// Words that pick among several work items
    query: Vec<String>,
    /// Resume this work item
    #[arg(long, value_name = "ID", visible_alias = "work-id")]
    work: Option<String>,
    /// The most tokens that the brief may take
    #[arg(long, value_name = "TOKENS", visible_alias = "token-budget")]
    budget: Option<usize>,
}

impl Resume {
    pub fn run(self, console: &Console) -> Outcome {
        let query = (!self.query.is_empty()).then(|| self.query.join(" "));
        let brief =
            console.call(&work::Resume { token_budget: self.budget, work_id: self.work, query })?;
        console.show(&brief, |brief| brief.brief.clone())
    }
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// List work items, newest first
    List(Filters),
    /// Print a checkpoint, or a work item's latest checkpoints
    Show {
        /// A checkpoint's id, or a work item's
        id: String,
    },
    /// List a work item's checkpoints, with its forks and merges
    Log {
        /// The work item's id
        work_id: String,
        #[command(flatten)]
        page: Page,
    },
    /// Show what changed from one checkpoint to another
    Diff {
        /// A checkpoint, or a work item for its latest checkpoint. Given alone, it is compared with the checkpoint
        /// before it
        id: String,
        /// The later checkpoint
        to: Option<String>,
    },
    /// Put back the uncommitted changes that a snapshot holds
    Restore(super::restore_work::RestoreWork),
    /// Withdraw constraints, decisions or set-aside objectives of a work item
    Retire {
        /// The work item's id
        work_id: String,
        /// The text of each, or a part that only it has
        #[arg(required = true)]
        text: Vec<String>,
    },
    /// Mark work items as done
    Finish(Selection),
    /// Keep work items out of lists and briefs until their next checkpoint
    Archive {
        #[command(flatten)]
        selection: Selection,
        /// Unarchive the work items
        #[arg(long)]
        undo: bool,
    },
}

#[derive(clap::Args)]
pub struct Filters {
    /// What to look for; if no work has every word, the nearest is listed
    query: Vec<String>,
    /// Only work with this status: working, blocked, awaiting_approval or done
    #[arg(long)]
    status: Option<Status>,
    /// Only work with a latest checkpoint by this agent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only work that has forked, and so has several latest checkpoints
    #[arg(long)]
    forked: bool,
    /// Only archived work
    #[arg(long)]
    archived: bool,
    /// Only work left alone for this long, such as 3d
    #[arg(long, value_name = "AGE", value_parser = seconds)]
    min_age: Option<u64>,
    /// Only work checkpointed within this time, such as 2h
    #[arg(long, value_name = "AGE", value_parser = seconds)]
    max_age: Option<u64>,
    /// Look in every workspace
    #[arg(long, visible_alias = "all")]
    all_workspaces: bool,
    #[command(flatten)]
    page: Page,
}

#[derive(clap::Args)]
pub struct Page {
    /// The most rows to print
    #[arg(long, default_value_t = 50)]
    limit: usize,
    /// Continue an earlier list
    #[arg(long)]
    cursor: Option<String>,
}

fn seconds(age: &str) -> Result<u64, jiff::Error> {
    let span: Span = age.parse()?;
    Ok(span.abs().total((Unit::Second, SpanRelativeTo::days_are_24_hours()))? as u64)
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        match self {
            Self::List(filters) => {
                let input = ListWork {
                    status: filters.status,
                    agent: filters.agent,
                    forked: filters.forked.then_some(true),
                    query: Some(filters.query.join(" ")),
                    min_age_seconds: filters.min_age,
                    max_age_seconds: filters.max_age,
                    archived: filters.archived,
                    all_workspaces: filters.all_workspaces,
                    limit: Some(filters.page.limit),
                    cursor: filters.page.cursor,
                };
                console.show(&console.call(&input)?, list)
            }
            Self::Show { id } if id.to_lowercase().starts_with("cp_") => {
                console.show(&console.call(&GetCheckpoint { checkpoint_id: id })?, checkpoint)
            }
            Self::Show { id } => show_heads(console, &id),
            Self::Log { work_id, page: Page { limit, cursor } } => {
                console.show(&console.call(&GetWork { work_id, limit: Some(limit), cursor })?, log)
            }
            Self::Diff { id, to } => {
                let input = match to {
                    Some(to) => DiffCheckpoints { from: Some(id), to },
                    None => DiffCheckpoints { from: None, to: id },
                };
                console.show(&console.call(&input)?, diff)
            }
            Self::Restore(restore) => restore.run(console),
            Self::Retire { work_id, text } => {
                let work = console.call(&RetireStatements { work_id, quotations: text })?;
                console.show(&work, |work| format!("Retired from {}.", work.work_id))
            }
            Self::Finish(selection) => closing::finish(console, selection),
            Self::Archive { selection, undo } => closing::archive(console, selection, undo),
        }
    }
}

fn heads(console: &Console, id: &str) -> Result<CheckpointList, Error> {
    let heads = console.call(&ListCheckpoints {
        work_id: Some(id.to_owned()),
        superseded: Some(false),
        limit: Some(usize::MAX),
        ..ListCheckpoints::default()
    })?;
    if heads.total == 0 {
        let cause = format!("There is no work item `{id}`.");
        return Err(Error::not_found(cause, "`baton work list` gives the ids."));
    }
    Ok(heads)
}

fn show_heads(console: &Console, id: &str) -> Outcome {
    console.show(&heads(console, id)?, |heads| {
        let fork = (heads.total > 1).then(|| format!("Forked: {} heads.", heads.total));
        let blocks = fork.into_iter().chain(heads.checkpoints.iter().map(checkpoint));
        blocks.collect::<Vec<_>>().join("\n\n")
    })
}

fn list(list: &WorkList) -> String {
    let rows = list.work.iter().map(|work| {
        let set_aside = work.set_aside.iter().map(|it| format!("; set aside: {}", cell(Some(it))));
        [
            work.work_id.clone(),
            format!("{}{}", work.status, if work.forked { ", forked" } else { "" }),
            work.agent.clone(),
            work.workspace.clone(),
            ago(work.updated_at, Timestamp::now()),
            cell(work.objective.as_deref()) + &String::from_iter(set_aside),
            cell(work.next_step.as_deref()),
        ]
    });
    let headings = ["WORK", "STATUS", "AGENT", "WORKSPACE", "UPDATED", "OBJECTIVE", "NEXT"];
    table(headings, rows, "No work matches. --all looks in every workspace.")
        + &more(list.left_out, list.next_cursor.as_deref())
}

fn log(history: &WorkHistory) -> String {
    let rows = history.checkpoints.iter().map(|checkpoint| {
        let roles = [
            checkpoint.head.then_some("head"),
            (checkpoint.supersedes.len() > 1).then_some("merge"),
            (checkpoint.superseded_by.len() > 1).then_some("fork point"),
        ];
        [
            checkpoint.checkpoint_id.clone(),
            roles.into_iter().flatten().collect::<Vec<_>>().join(", "),
            checkpoint.supersedes.join(" "),
            match &checkpoint.revised_by {
                Some(reviser) => format!("{reviser}, from {}", checkpoint.agent),
                None => checkpoint.agent.clone(),
            },
            checkpoint.key_id.clone().unwrap_or_default(),
            ago(checkpoint.created_at, Timestamp::now()),
            checkpoint.notes.status.to_string(),
            cell(checkpoint.notes.next_step()),
        ]
    });
    let headings =
        ["CHECKPOINT", "ROLE", "SUPERSEDES", "AGENT", "KEY", "WRITTEN", "STATUS", "NEXT"];
    table(headings, rows, "No checkpoints.")
        + &more(history.left_out, history.next_cursor.as_deref())
}

/// Formats a checkpoint for the terminal: each field that is not empty, with one line per list item.
fn checkpoint(checkpoint: &Checkpoint) -> String {
    let fields = json!(checkpoint);
    let rows = fields.as_object().into_iter().flatten().flat_map(|(field, value)| {
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let labels = [field.as_str()].into_iter().chain(std::iter::repeat(""));
        labels.zip(items).map(|(label, item)| format!("{label:21}{}", plain(item)))
    });
    rows.collect::<Vec<_>>().join("\n")
}

fn diff(diff: &CheckpointDiff) -> String {
    let mut lines =
        vec![format!("From {} to {}", diff.from.as_deref().unwrap_or("nothing"), diff.to)];
    for change in &diff.changes {
        lines.push(format!(
            "{}{}",
            change.field,
            if change.reordered { " (reordered)" } else { "" }
        ));
        lines.extend(change.removed.iter().map(|item| format!("  - {}", plain(item))));
        lines.extend(change.added.iter().map(|item| format!("  + {}", plain(item))));
    }
    lines.extend(diff.changes.is_empty().then(|| "Nothing changed.".to_owned()));
    lines.join("\n")
}

/// Formats a stored JSON value as one line that is safe to print in a terminal.
fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => printable(text),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Object(fields) => {
            let field =
                |(name, value): (&String, _)| format!("{}: {}", printable(name), plain(value));
            fields.iter().map(field).collect::<Vec<_>>().join("; ")
        }
        other => other.to_string(),
    }
}

fn cell(text: Option<&str>) -> String {
    const WIDTH: usize = 60;
    let text = text.unwrap_or_default();
    if text.chars().nth(WIDTH).is_some() { format!("{text:.WIDTH$}…") } else { text.to_owned() }
}
