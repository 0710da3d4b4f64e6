//! `baton memory`: searches, adds and looks after facts.

mod curation;
mod naming;

use baton_api::memory::{
    DeleteFact, Fact, Freshness, GetFact, Horizon, PinFact, QueryFacts, RestoreFact, SetHorizon,
    StoreFact, StoreOutcome,
};
use baton_api::oversight::{BrowseMemory, MemoryKind};
use baton_api::{ago, printable};
use jiff::Timestamp;

use self::naming::Named;
use crate::console::{Console, Outcome, absolute, table, variant, word};

/// A generous token budget per listed fact, since output for a person need not fit in a model's context.
const TOKENS_PER_ROW: usize = 400;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find facts by words or meaning; with no words, list the newest
    Search {
        /// What to look for
        words: Vec<String>,
        /// Only facts about this entity
        #[arg(long)]
        entity: Option<String>,
        /// Search every project
        #[arg(long, conflicts_with = "entity")]
        all: bool,
        /// Search the facts that were true at this date or time
        #[arg(long, value_name = "TIME")]
        as_of: Option<String>,
        /// Search the facts as Baton knew them at this date or time
        #[arg(long, value_name = "TIME")]
        known_at: Option<String>,
        /// How many to list
        #[arg(long, default_value_t = 10)]
        limit: usize,
    },
    /// Store a fact, or correct it
    Add {
        /// What the fact is about, such as api
        entity: String,
        /// Which property of the entity, such as port
        key: String,
        /// The property's value, such as 8080
        #[arg(allow_negative_numbers = true)]
        value: String,
        /// When the fact became true
        #[arg(long, value_name = "TIME")]
        valid_from: Option<String>,
        /// When the fact stopped being true
        #[arg(long, value_name = "TIME")]
        valid_to: Option<String>,
    },
    /// Show one fact whole
    Show(Named),
    /// List a fact's versions, oldest first
    History(Named),
    /// Put a fact in every brief, and keep it from going stale or being replaced without your review
    Pin(Named),
    /// Let agents replace a fact that you pinned, wrote or kept
    Unpin(Named),
    /// Withdraw a fact; its history stays
    Delete(Named),
    /// Bring back a fact that was withdrawn
    Restore(Named),
    /// Set how soon a fact goes stale
    Horizon {
        /// volatile (a day), medium (35 days), stable (a year) or none
        #[arg(value_parser = variant::<Horizon>)]
        horizon: Horizon,
        #[command(flatten)]
        fact: Named,
    },
    /// Replace all of a fact's values, and those under other names, with one
    Consolidate(curation::Consolidate),
    /// Undo the consolidation that made a fact
    Undo(Named),
    /// Find attempts at tasks, and how they went; with no words, list the newest
    Cases {
        /// What the task was about
        words: Vec<String>,
        /// Look in every project
        #[arg(long)]
        all: bool,
        /// How many to list
        #[arg(long, default_value_t = 10)]
        limit: usize,
    },
}

impl Command {
    pub fn run(self, console: &Console) -> Outcome {
        let pin = |fact: Named, pinned| {
            let fact_id = fact.id(console)?;
            console.show(&console.call(&PinFact { fact_id, pinned: Some(pinned) })?, describe)
        };
        match self {
            Self::Search { words, all: true, as_of, known_at, limit, .. } => {
                let input =
                    BrowseMemory { as_of, known_at, ..browsing(MemoryKind::Fact, &words, limit) };
                curation::browse(console, &input, "No facts found.")
            }
            Self::Search { words, entity, as_of, known_at, limit, .. } => {
                let query = QueryFacts {
                    query: Some(words.join(" ")),
                    entity,
                    as_of,
                    known_at,
                    top_k: Some(limit),
                    token_budget: Some(limit.saturating_add(5).saturating_mul(TOKENS_PER_ROW)),
                    ..QueryFacts::default()
                };
                console.show(&console.call(&query)?, |found| {
                    let notes = found
                        .in_files
                        .iter()
                        .map(|it| printable(&format!("{}:{}: {}", it.file, it.line, it.text)));
                    let has_facts = !found.rows.is_empty() || found.in_files.is_empty();
                    let facts =
                        has_facts.then(|| list(&found.rows, found.left_out, "more: raise --limit"));
                    Vec::from_iter(facts.into_iter().chain(notes)).join("\n")
                })
            }
            Self::Add { entity, key, value, valid_from, valid_to } => {
                let fact =
                    StoreFact { entity, key, value, valid_from, valid_to, ..StoreFact::default() };
                console.show(&console.call(&fact)?, |stored| {
                    let (id, replaced) = (&stored.fact_id, stored.superseded_fact_ids.join(", "));
                    let done = match stored.outcome {
                        StoreOutcome::Reverified => {
                            format!("{id} says so already, and is fresh again.")
                        }
                        _ if replaced.is_empty() => format!("Stored {id}."),
                        _ => format!("Stored {id} in place of {replaced}."),
                    };
                    [done].into_iter().chain(stored.notice.clone()).collect::<Vec<_>>().join(" ")
                })
            }
            Self::Show(fact) => {
                console.show(&console.call(&GetFact { fact_id: fact.id(console)? })?, describe)
            }
            Self::History(fact) => console.show(&console.call(&fact.history()?)?, |history| {
                list(&history.facts, history.left_out, "older")
            }),
            Self::Pin(fact) => pin(fact, true),
            Self::Unpin(fact) => pin(fact, false),
            Self::Delete(fact) => {
                let done = console.call(&DeleteFact { fact_id: fact.id(console)? })?;
                console.show(&done, |done| format!("Withdrew {}. Its history stays.", done.fact_id))
            }
            Self::Restore(fact) => {
                let fact_id = fact.withdrawn_id(console)?;
                console.show(&console.call(&RestoreFact { fact_id })?, describe)
            }
            Self::Horizon { horizon, fact } => {
                let input = SetHorizon { fact_id: fact.id(console)?, horizon_class: horizon };
                console.show(&console.call(&input)?, |set| {
                    format!("The horizon of {} is now {}.", set.fact_id, word(set.horizon_class))
                })
            }
            Self::Consolidate(command) => command.run(console),
            Self::Undo(fact) => curation::undo(console, &fact),
            Self::Cases { words, all, limit } => {
                let here = absolute(".".as_ref())?.display().to_string();
                let workspace_id = Some(console.project()?.unwrap_or(here)).filter(|_| !all);
                let input =
                    BrowseMemory { workspace_id, ..browsing(MemoryKind::Case, &words, limit) };
                curation::browse(console, &input, "No cases found.")
            }
        }
    }
}

/// The request that searches the memory of every project.
fn browsing(kind: MemoryKind, words: &[String], limit: usize) -> BrowseMemory {
    BrowseMemory {
        kind,
        query: Some(words.join(" ")),
        limit: Some(limit),
        workspace_id: None,
        as_of: None,
        known_at: None,
        cursor: None,
    }
}

fn list(facts: &[Fact], left_out: usize, rest: &str) -> String {
    let row = |fact: &Fact| {
        let [entity, key, value] = in_words(fact);
        [
            fact.fact_id.clone(),
            entity,
            key,
            value,
            fact.actor.clone(),
            ago(fact.stored_at, Timestamp::now()),
            notes(fact).join(", "),
        ]
    };
    let headings = ["FACT", "ENTITY", "KEY", "VALUE", "BY", "STORED", "NOTES"];
    let table = table(headings, facts.iter().map(row), "No facts found.");
    if left_out == 0 { table } else { format!("{table}\n{left_out} {rest}") }
}

/// A fact's entity, key and value. A decision is stored under names that would mean nothing to the person.
fn in_words(fact: &Fact) -> [String; 3] {
    match fact.decision() {
        Some(decision) => ["decision".to_owned(), String::new(), decision],
        None => [&fact.entity, &fact.key, &fact.value].map(String::clone),
    }
}

fn describe(fact: &Fact) -> String {
    let age = ago(fact.stored_at, Timestamp::now());
    let [entity, key, value] = in_words(fact);
    let mut lines = vec![printable(format!("{entity} {key}").trim_end())];
    lines.extend(value.lines().map(|line| format!("  > {}", printable(line))));
    lines.push(format!("{}, version {}, by {}, {age}", fact.fact_id, fact.version, fact.actor));
    lines.extend(fact.supersedes.iter().map(|id| format!("replaces {id}")));
    lines.extend(notes(fact).iter().map(|note| printable(note)));
    lines.join("\n")
}

fn notes(fact: &Fact) -> Vec<String> {
    let flags = [
        (fact.pinned.is_some(), "pinned"),
        (fact.freshness == Freshness::Stale, "stale"),
        (fact.private.is_some(), "private"),
        (fact.global.is_some(), "global"),
        (fact.proposed.is_some(), "proposed"),
        (fact.deleted.is_some(), "deleted"),
        (fact.undone.is_some(), "undone"),
    ];
    (flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, word)| word.to_owned()))
        .chain(fact.contested_with.iter().map(|id| format!("contested by {id}")))
        .chain(fact.superseded_by.iter().map(|id| format!("replaced by {id}")))
        .chain(fact.valid_from.map(|time| format!("from {time}")))
        .chain(fact.valid_to.map(|time| format!("until {time}")))
        .chain(fact.reason.iter().map(|reason| format!("because: {reason}")))
        .collect()
}
