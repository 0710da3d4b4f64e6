//! Offers the prohibitions in a project's instruction files as rules. Nothing is added here: the person chooses.

use std::collections::HashSet;

use baton_api::Error;
use baton_api::constraint::{SuggestConstraints, Suggestion, Suggestions};
use baton_guard::instructions::prohibitions;
use baton_workspace::init::{Host, Options, rule_files};

use crate::kernel::{Call, Result, Subject};
use crate::subjects::constraint::records::normalised;
use crate::subjects::constraint::{self, Rule, Rulebooks, Site};
use crate::subjects::init;

/// The most rules suggested at once, since nobody would read more. Accepting some makes room for the rest.
const MAX_SUGGESTIONS: usize = 200;

pub static SUBJECT: Subject = Subject { operations: |router| router.on(suggest), ..Subject::EMPTY };

fn suggest(call: &Call, _: SuggestConstraints) -> Result<Suggestions> {
    let checkout = call.place.checkout.as_ref().ok_or_else(|| {
        Error::invalid("This is not a project's folder.", "Go to the project, or pass `workspace`.")
    })?;
    let (released, existing) = call.read(|db| {
        Ok((init::released(db)?, Rule::within(db, &Site::of(db, call)?.scope(), None)?))
    })?;
    // A suspended rule counts too, since the person has decided on it.
    let declared = existing.into_iter().map(|rule| rule.declared.record);
    let mut known: HashSet<_> = declared.map(|it| (it.normalised_text(), it.folder)).collect();

    let options = Options { released, ..Options::new(call.now, Host::default()) };
    let (files, problems) = rule_files(&checkout.root, &options);
    let knowledge = call.shared.state::<Rulebooks>().knowledge(call);
    let found = files.iter().flat_map(|file| {
        prohibitions(&file.text, &knowledge.programs).into_iter().map(move |it| (file, it))
    });
    let new = found.filter(|(file, found)| {
        let text = normalised(found.rule.text());
        !known.contains(&(text.clone(), None)) && known.insert((text, file.folder.clone()))
    });
    let suggestions = new.take(MAX_SUGGESTIONS).map(|(file, found)| Suggestion {
        rule: found.rule.text().to_owned(),
        source: format!("{}:{}", file.path, found.line),
        folder: file.folder.clone(),
        reading: constraint::reading(&found.rule, found.example.as_ref(), file.folder.as_deref()),
        understood: found.example.is_some(),
        example: found.example.map(constraint::example),
    });
    let notices = problems.iter().map(|it| format!("{} {}", it.message, it.fix)).collect();
    Ok(Suggestions { suggestions: suggestions.collect(), notices })
}
