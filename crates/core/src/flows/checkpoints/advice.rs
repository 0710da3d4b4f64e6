//! Advice returned to an agent that saves a checkpoint: its notes are too long, or a to-do has gone
//! missing. Advice never prevents the checkpoint from being saved.

use std::collections::HashSet;

use baton_api::printable;
use baton_api::work::Notes;
use baton_recall::tokens;
use itertools::Itertools;
use serde_json::Value;

use crate::kernel::Result;
use crate::subjects::work::inheritance::Inheritance;
use crate::subjects::work::standing::Omitted;

/// The most old to-dos, and the most new ones, that are compared. Every old to-do is compared with
/// every new one, so the cost is quadratic.
const MAX_ITEMS_COMPARED: usize = 100;
/// The most word pairs that get a fuzzy comparison, which is slow and delays other writes. Past
/// this limit, words match only if they are equal.
const MAX_FUZZY_COMPARISONS: usize = 50_000;

/// Returns the size of the notes in tokens and, if that exceeds `budget`, a notice naming the
/// largest fields to shorten.
pub fn size(notes: &Notes, budget: usize) -> Result<(usize, Option<String>)> {
    let Value::Object(fields) = serde_json::to_value(notes)? else { return Ok((0, None)) };
    let sizes = fields.iter().map(|(field, value)| (field, text_tokens(value))).collect_vec();
    let total = sizes.iter().map(|(_, size)| size).sum();
    let largest = sizes
        .iter()
        .filter(|(_, size)| size * 10 >= total)
        .sorted_by_key(|(_, size)| std::cmp::Reverse(*size));
    let largest = largest.take(3).map(|(field, size)| format!("{field} ({size})")).join(", ");
    let notice = format!(
        "At about {total} tokens this is over its budget of {budget}. It is kept whole; shorten {largest}."
    );
    Ok((total, (total > budget).then_some(notice)))
}

fn text_tokens(value: &Value) -> usize {
    match value {
        Value::Null => 0,
        Value::String(text) => tokens::estimate(text),
        Value::Array(items) => items.iter().map(text_tokens).sum(),
        Value::Object(fields) => fields.values().map(text_tokens).sum(),
        other => tokens::estimate(&other.to_string()),
    }
}

/// Notices about the earlier constraints and decisions that a checkpoint left out, or asked to
/// withdraw without success.
pub fn inherited(inheritance: Inheritance) -> impl Iterator<Item = String> {
    let Inheritance { omitted: Omitted { standing, too_old }, not_retired } = inheritance;
    let standing = (standing > 0).then(|| {
        format!("{standing} earlier constraint(s) or decision(s) still stand. Quote in `retire` any that no longer holds.")
    });
    let too_old = (too_old > 0).then(|| {
        format!("The oldest {too_old} decision(s) have left the brief's list; query_facts still finds them.")
    });
    [not_retired, standing, too_old].into_iter().flatten()
}

/// A notice listing the to-dos that were pending in the previous checkpoints but are neither
/// pending nor completed in the new one. The agent has probably forgotten them.
pub fn vanished(before: &[&Notes], now: &Notes) -> Option<String> {
    let items = |notes: &Notes| -> Vec<String> {
        let done = notes.completed_work.iter().map(|claim| &claim.text);
        notes
            .pending_work
            .iter()
            .chain(&notes.next_action)
            .chain(done)
            .map(|item| item.trim().to_lowercase())
            .collect()
    };
    let (old, new): (HashSet<String>, _) =
        (before.iter().flat_map(|notes| items(notes)).collect(), items(now));
    // Only new items can be rewordings. An item copied unchanged from the previous checkpoint must
    // not also be matched to a different, missing item.
    let reworded = new
        .iter()
        .filter(|item| !old.contains(*item))
        .take(MAX_ITEMS_COMPARED)
        .map(|item| Wording::of(item))
        .collect_vec();
    let new: HashSet<&String> = new.iter().collect();

    let pending = before.iter().flat_map(|notes| &notes.pending_work).unique();
    let missing =
        pending.filter(|item| !new.contains(&item.trim().to_lowercase())).take(MAX_ITEMS_COMPARED);
    let mut allowance = MAX_FUZZY_COMPARISONS;
    let gone = missing
        .filter(|item| {
            let item = Wording::of(item);
            !reworded.iter().any(|other| item.is_reworded_as(other, &mut allowance))
        })
        .collect_vec();
    let named = gone
        .iter()
        .take(5)
        .map(|item| format!("\"{}\"", tokens::clip(&printable(item), 30)))
        .join(", ");
    let more = if gone.len() > 5 { format!(" and {} more", gone.len() - 5) } else { String::new() };
    (!gone.is_empty()).then(|| format!("Pending before, and now neither pending nor completed: {named}{more}. Restore what still holds."))
}

/// The text of a to-do, split into words once so that it can be compared with many other to-dos.
struct Wording {
    text: String,
    words: Vec<String>,
    distinct: HashSet<String>,
    /// The first word with its vowels blanked out. A to-do starts with a verb, and this lets
    /// irregular past tenses match: "run" and "ran" both become "r_n".
    verb_consonants: Option<String>,
}

impl Wording {
    fn of(item: &str) -> Self {
        let text = item.to_lowercase();
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !matches!(*word, "" | "a" | "the" | "to" | "for"));
        let words = words.take(24).map(|word| format!("{word:.24}")).collect_vec();
        let verb = words.first().filter(|verb| verb.len() > 2);
        let verb_consonants = verb.map(|verb| verb.replace(['a', 'e', 'i', 'o', 'u'], "_"));
        Self { distinct: words.iter().cloned().collect(), text, words, verb_consonants }
    }

    /// Whether at least 60% of this to-do's words occur in `other`, ignoring tense, so that "Write
    /// tests" matches "Wrote the tests". Fuzzy comparisons are deducted from `allowance`.
    fn is_reworded_as(&self, other: &Self, allowance: &mut usize) -> bool {
        let same_verb = usize::from(
            self.verb_consonants.is_some() && self.verb_consonants == other.verb_consonants,
        );
        let rest = self.words.iter().skip(same_verb);
        let found = same_verb + rest.filter(|word| other.has_similar_word(word, allowance)).count();
        found * 10 >= self.words.len() * 6
            || (!self.text.is_ascii() && other.text.contains(&self.text))
    }

    fn has_similar_word(&self, word: &str, allowance: &mut usize) -> bool {
        if self.distinct.contains(word) {
            return true;
        }
        if *allowance < self.words.len() || word.contains(char::is_numeric) {
            return false;
        }
        *allowance -= self.words.len();
        self.words.iter().any(|own| strsim::jaro_winkler(word, own) >= 0.87)
    }
}

#[cfg(test)]
mod tests {
    use baton_api::work::Claim;

    use super::*;

    fn notes(pending: &[&str], done: &[&str]) -> Notes {
        Notes {
            pending_work: pending.iter().map(|item| item.to_string()).collect(),
            completed_work: done
                .iter()
                .map(|text| Claim { text: text.to_string(), evidence: vec![], unverified: false })
                .collect(),
            ..Notes::default()
        }
    }

    #[test]
    fn only_dropped_todos_are_reported() {
        let before = notes(
            &["Write tests", "Write docs", "Migrate table 1", "Migrate the index", "更新文档"],
            &[],
        );
        let now = notes(
            &["Write docs"],
            &["Wrote the tests for login", "Migrated the index", "已更新文档"],
        );
        let notice = vanished(&[&before], &now).unwrap();
        assert!(notice.contains(r#": "Migrate table 1"."#), "{notice}");
        assert_eq!(vanished(&[&before], &before), None);
    }

    #[test]
    fn once_the_allowance_is_spent_only_equal_words_count() {
        let (item, mut allowance) = (Wording::of("Migrate index"), 2);
        let reworded = Wording::of("Migrated the index");
        assert!(item.is_reworded_as(&reworded, &mut allowance));
        assert!(!item.is_reworded_as(&reworded, &mut allowance));
        assert!(item.is_reworded_as(&Wording::of("Did migrate the index"), &mut allowance));
    }
}
