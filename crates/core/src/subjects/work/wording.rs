//! A checkpoint's notes as plain sentences, for briefs, the review queue and search.

use baton_api::work::{Decision, Notes};
use itertools::Itertools;
use serde_json::Value;

pub const BECAUSE: &str = "; because: ";
pub const DECIDED_BY: &str = "; decided by: ";

/// Reduces a statement to what two copies of it share, whatever their letter case, spacing and
/// final punctuation.
pub fn fold(text: &str) -> String {
    text.trim_end().trim_end_matches(['.', '…', '。']).split_whitespace().join(" ").to_lowercase()
}

/// Flattens a checkpoint's notes into one labelled line per statement, starting with the next step.
pub fn statements(notes: &Notes) -> impl Iterator<Item = String> {
    let next_step = notes.next_step().map(|step| format!("next step: {step}"));
    let later = notes.pending_work.iter().filter(|item| Some(item.as_str()) != notes.next_step());
    let questions = notes.open_questions.unpack().into_iter();
    next_step
        .into_iter()
        .chain(notes.objective.iter().map(|objective| format!("objective: {objective}")))
        .chain([format!("status: {}", notes.status)])
        .chain(notes.completed_work.iter().map(|claim| format!("done: {}", claim.text)))
        .chain(notes.decisions.iter().map(|choice| format!("decision: {}", decision(choice))))
        .chain(later.map(|item| format!("pending: {item}")))
        .chain(notes.summary.iter().map(|summary| format!("summary: {summary}")))
        .chain(questions.map(|question| format!("question: {}", plain(&question))))
        .chain(notes.constraints.iter().map(|constraint| format!("constraint: {constraint}")))
}

pub fn decision(choice: &Decision) -> String {
    let why = choice.rationale.iter().map(|rationale| format!("{BECAUSE}{rationale}"));
    let who = choice.decided_by.iter().map(|who| format!("{DECIDED_BY}{who}"));
    let details = choice.details.unpack();
    let details = details.iter().map(|(name, value)| format!("; {name}: {}", plain(value)));
    let text = [choice.decision.clone()].into_iter().chain(why).chain(who).chain(details).join("");
    text.trim_start_matches("; ").to_owned()
}

/// Renders JSON as plain text, because quotes and brackets would waste the brief's tokens.
pub fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).join(", "),
        Value::Object(fields) => {
            fields.iter().map(|(name, value)| format!("{name}: {}", plain(value))).join("; ")
        }
        other => other.to_string(),
    }
}
