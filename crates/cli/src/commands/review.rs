use baton_api::review::{
    ListReviews, ResolveReview, ReviewAction, ReviewItem, ReviewKind, ShowReview, UndoReview,
};
use baton_api::{ago, printable};
use jiff::Timestamp;

use crate::console::{Console, Outcome, more, table, word};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the items that wait for your decision
    List {
        /// How many to list
        #[arg(long, default_value_t = 50)]
        limit: usize,
        /// Continue an earlier list
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Show an item, with the conflicting records side by side
    Show {
        /// The item's id
        id: String,
    },
    /// Decide an item
    Resolve {
        /// The item's id
        id: String,
        #[command(flatten)]
        choice: Choice,
        /// A note for the agent that asked
        #[arg(long, conflicts_with_all = ["keep", "merge", "dismiss"])]
        note: Option<String>,
    },
    /// Undo a decision, which reopens the item
    Undo {
        /// The item's id
        id: String,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Choice {
    /// Keep this record, replacing the ones that conflict with it
    #[arg(long, value_name = "RECORD_ID")]
    keep: Option<String>,
    /// Replace all of the conflicting records with this value. For a fork, keep every side's results; the text is
    /// then optional, and sets the next step
    #[arg(long, value_name = "TEXT", num_args = 0..=1, default_missing_value = "")]
    merge: Option<String>,
    /// Allow what was asked
    #[arg(long)]
    approve: bool,
    /// Refuse what was asked
    #[arg(long)]
    reject: bool,
    /// Leave things as they are, and drop the item
    #[arg(long)]
    dismiss: bool,
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let item = match self {
            Self::List { limit, cursor } => {
                return list(console, &ListReviews { kind: None, limit: Some(limit), cursor });
            }
            Self::Show { id } => console.call(&ShowReview { review_id: id })?,
            Self::Undo { id } => console.call(&UndoReview { review_id: id })?,
            Self::Resolve { id, choice, note } => {
                let action = match choice {
                    Choice { keep: Some(_), .. } => ReviewAction::Keep,
                    Choice { merge: Some(_), .. } => ReviewAction::Merge,
                    Choice { approve: true, .. } => ReviewAction::Approve,
                    Choice { reject: true, .. } => ReviewAction::Reject,
                    _ => ReviewAction::Dismiss,
                };
                console.call(&ResolveReview {
                    review_id: id,
                    action,
                    record_id: choice.keep,
                    text: choice.merge.or(note),
                })?
            }
        };
        console.show(&item, describe)
    }
}

fn list(console: &Console, input: &ListReviews) -> Outcome {
    console.show(&console.call(input)?, |list| {
        let rows = list.items.iter().map(|item| {
            let age = ago(item.opened_at, Timestamp::now());
            [
                item.review_id.clone(),
                word(item.kind),
                item.workspace.clone(),
                age,
                item.title.clone(),
            ]
        });
        table(["ITEM", "KIND", "WORKSPACE", "OPENED", "ABOUT"], rows, "Nothing needs you.")
            + &more(list.left_out, list.next_cursor.as_deref())
    })
}

fn describe(item: &ReviewItem) -> String {
    let mut lines =
        vec![printable(&format!("{} in {}: {}", word(item.kind), item.workspace, item.title))];
    for side in &item.sides {
        let device = side
            .device
            .as_ref()
            .map_or_else(String::new, |name| format!(" on {}", printable(name)));
        lines.push(format!(
            "\n{} by {}{device}, {}",
            side.record_id,
            side.agent,
            ago(side.created_at, Timestamp::now())
        ));
        lines.extend(side.text.lines().map(|line| format!("  > {}", printable(line))));
    }
    let id = &item.review_id;
    lines.push(match &item.outcome {
        Some(outcome) => {
            let kept = outcome.kept.as_ref().map_or_else(String::new, |kept| format!(" {kept}"));
            let way_back =
                outcome.can_undo.then(|| format!(" To take it back: baton review undo {id}"));
            format!("\nSettled: {}{kept}.{}", word(outcome.action), way_back.unwrap_or_default())
        }
        None => {
            let flag = |action: &ReviewAction| match action {
                ReviewAction::Keep => "--keep RECORD_ID".to_owned(),
                ReviewAction::Merge if item.kind == ReviewKind::Fork => "--merge".to_owned(),
                ReviewAction::Merge => "--merge TEXT".to_owned(),
                other => format!("--{}", word(other)),
            };
            format!(
                "\nTo settle it: baton review resolve {id} {}",
                item.actions.iter().map(flag).collect::<Vec<_>>().join(" | ")
            )
        }
    });
    lines.join("\n")
}
