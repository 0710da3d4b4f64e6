//! `baton review`: lists and decides the items that wait for the person.

mod walk;

use std::io::{IsTerminal, stdin, stdout};

use baton_api::review::{
    ListReviews, ResolveReview, ReviewAction, ReviewItem, ReviewKind, ReviewSide, ShowReview,
    UndoReview,
};
use baton_api::{Code, Error, Result, ago, printable};
use jiff::Timestamp;

use crate::console::{Console, Outcome, count, more, table, variant, word};

const PAGE: usize = 50;

#[derive(clap::Args)]
pub struct Review {
    /// Only items of this kind, such as stale_fact
    #[arg(long, global = true, value_parser = variant::<ReviewKind>)]
    kind: Option<ReviewKind>,
    /// Without a command, walk through the items a key at a time
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the items that wait for your decision, in all projects unless --workspace names one
    List {
        /// List past decisions instead
        #[arg(long)]
        decided: bool,
        /// How many to list
        #[arg(long, default_value_t = PAGE)]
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
        #[arg(required_unless_present = "all")]
        id: Option<String>,
        /// Decide every open item of the kind that --kind names
        #[arg(long, conflicts_with = "id")]
        all: bool,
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
struct Choice {
    /// Keep this record, replacing the ones that conflict with it. An item with one record needs no id
    #[arg(long, value_name = "RECORD_ID", num_args = 0..=1, default_missing_value = "")]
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

impl Review {
    pub fn run(self, console: &Console) -> Outcome {
        let project = console.project()?;
        let filter = ListReviews { kind: self.kind, project, ..ListReviews::default() };
        let item = match self.command {
            None if stdin().is_terminal() && stdout().is_terminal() && !console.wants_json() => {
                return match open_ids(console, filter.clone())?.as_slice() {
                    [] => list(console, &filter),
                    ids => walk::walk(console, ids),
                };
            }
            None => return list(console, &ListReviews { limit: Some(PAGE), ..filter }),
            Some(Command::List { decided, limit, cursor }) => {
                return list(
                    console,
                    &ListReviews { decided, limit: Some(limit), cursor, ..filter },
                );
            }
            Some(Command::Show { id }) => console.call(&ShowReview { review_id: id })?,
            Some(Command::Undo { id }) => console.call(&UndoReview { review_id: id })?,
            Some(Command::Resolve { id, choice, note, .. }) => {
                let action = match choice {
                    Choice { keep: Some(_), .. } => ReviewAction::Keep,
                    Choice { merge: Some(_), .. } => ReviewAction::Merge,
                    Choice { approve: true, .. } => ReviewAction::Approve,
                    Choice { reject: true, .. } => ReviewAction::Reject,
                    _ => ReviewAction::Dismiss,
                };
                let decision = ResolveReview {
                    review_id: id.clone().unwrap_or_default(),
                    action,
                    record_id: choice.keep.filter(|id| !id.is_empty()),
                    text: choice.merge.or(note),
                };
                if id.is_none() {
                    return resolve_all(console, filter, &decision);
                }
                console.call(&decision)?
            }
        };
        console.show(&item, describe)
    }
}

/// The ids of all the open items that `filter` selects.
fn open_ids(console: &Console, mut filter: ListReviews) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    filter.limit = Some(PAGE * 10);
    loop {
        let page = console.call(&filter)?;
        ids.extend(page.items.into_iter().map(|item| item.review_id));
        filter.cursor = page.next_cursor;
        if filter.cursor.is_none() {
            return Ok(ids);
        }
    }
}

fn resolve_all(console: &Console, filter: ListReviews, decision: &ResolveReview) -> Outcome {
    use ReviewKind::{Approval, HeldEntries, Quarantine};
    let one_by_one = "`baton review` shows them one by one.";
    let refusal = match (filter.kind, decision.action) {
        (None, _) => {
            Some(Error::invalid("--all needs --kind.", "Add one, such as --kind stale_fact."))
        }
        (Some(Approval | HeldEntries | Quarantine), ReviewAction::Approve) => {
            Some(Error::invalid("These cannot be approved unread.", one_by_one))
        }
        (_, ReviewAction::Merge) if decision.text.as_deref() != Some("") => {
            Some(Error::invalid("One text cannot be the result of every merge.", one_by_one))
        }
        _ => None,
    };
    refusal.map_or(Ok(()), Err)?;
    let (client, mut settled) = (console.client()?, Vec::new());
    for review_id in open_ids(console, filter)? {
        match client.call(&ResolveReview { review_id, ..decision.clone() }) {
            Ok(item) => settled.push(item.review_id),
            // Deciding one item can close another.
            Err(error) if error.code == Code::NotFound => {}
            Err(error) => {
                let cause = format!("After {} settled: {}", settled.len(), error.cause);
                return Err(Error::new(error.code, cause, error.next_step));
            }
        }
    }
    console.show(&serde_json::json!({ "settled": settled }), |_| {
        let items = count(settled.len(), "item", "items");
        format!("Settled {items}. `baton review list --decided` shows past decisions.")
    })
}

fn list(console: &Console, input: &ListReviews) -> Outcome {
    console.show(&console.call(input)?, |list| {
        let now = Timestamp::now();
        let rows = list.items.iter().map(|item| {
            let decision = item
                .outcome
                .as_ref()
                .map(|it| format!("{}, {}", word(it.action), ago(it.decided_at, now)));
            [
                item.review_id.clone(),
                word(item.kind),
                item.workspace.clone(),
                ago(item.opened_at, now),
                decision.unwrap_or_default(),
                item.title.clone(),
            ]
        });
        let when_empty =
            if input.decided { "Nothing has been decided." } else { "Nothing needs you." };
        table(["ITEM", "KIND", "WORKSPACE", "OPENED", "DECIDED", "ABOUT"], rows, when_empty)
            + &more(list.left_out, list.next_cursor.as_deref())
    })
}

fn heading(item: &ReviewItem) -> String {
    printable(&format!("{} in {}: {}", word(item.kind), item.workspace, item.title))
}

/// The competing versions in a review item, as quotations. `label` names a version, given its number from 1.
fn sides(item: &ReviewItem, label: impl Fn(usize, &ReviewSide) -> String) -> String {
    let mut lines = Vec::new();
    for (number, side) in (1..).zip(&item.sides) {
        let age = ago(side.created_at, Timestamp::now());
        let by = if item.kind == ReviewKind::ChangedFile { "found by" } else { "by" };
        let device = side
            .device
            .as_ref()
            .map_or_else(String::new, |name| format!(" on {}", printable(name)));
        lines.push(format!("\n{} {by} {}{device}, {age}", label(number, side), side.agent));
        lines.extend(side.text.lines().map(|line| format!("  > {line}")));
    }
    lines.join("\n")
}

fn describe(item: &ReviewItem) -> String {
    let mut lines = vec![heading(item), sides(item, |_, side| side.record_id.clone())];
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
