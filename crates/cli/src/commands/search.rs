//! `baton search`: one search over work, conversations and memory.

use baton_api::printable;
use baton_api::search::{self, Found, Hit, HitKind};
use itertools::Itertools;

use crate::console::{Console, Outcome, word};

/// A generous token budget per hit, since output for a person need not fit in a model's context.
const TOKENS_PER_HIT: usize = 1000;

#[derive(clap::Args)]
pub struct Search {
    /// What to look for, or the path of a file or folder
    #[arg(required = true)]
    words: Vec<String>,
    /// How many hits to list
    #[arg(long, default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, console: &Console) -> Outcome {
        let search = search::Search {
            query: self.words.join(" "),
            limit: Some(self.limit),
            token_budget: Some(self.limit.saturating_add(1).saturating_mul(TOKENS_PER_HIT)),
        };
        console.show(&console.call(&search)?, list)
    }
}

fn list(found: &Found) -> String {
    let nothing = found.hits.is_empty().then(|| "Nothing found.".to_owned());
    let more = format!("About {} more: raise --limit.", found.left_out);
    let notice = found.notice.as_ref().map(|notice| notice.replace(search::FOR_MORE, &more));
    found.hits.iter().map(describe).chain(nothing).chain(notice).join("\n\n")
}

fn describe(hit: &Hit) -> String {
    let about =
        [&hit.author, &hit.age].into_iter().chain(&hit.state).chain(&hit.work_id).join(", ");
    let is_conversation = hit.kind == HitKind::Conversation;
    let labelled = |label: &str, text: &str| format!("  {label}{}", printable(text));
    let mut lines = vec![printable(&format!("{} {} ({about})", word(hit.kind), hit.id))];
    if !hit.text.is_empty() {
        lines.push(labelled(if is_conversation { "Asked: " } else { "" }, &hit.text));
    }
    lines.extend(
        hit.file.iter().filter(|_| hit.line.is_none()).map(|file| labelled("File: ", file)),
    );
    lines.extend(hit.decided.iter().map(|decision| labelled("Decided meanwhile: ", decision)));
    lines.extend(hit.excerpt.iter().map(|excerpt| labelled("> ", excerpt)));
    lines.join("\n")
}
