//! Offers the prohibitions in a project's instruction files, and the starter set, as rules. Nothing is added here: the
//! person chooses.

use std::collections::HashSet;

use baton_api::Error;
use baton_api::constraint::{StarterConstraints, SuggestConstraints, Suggestion, Suggestions};
use baton_guard::STARTER_RULES;
use baton_guard::instructions::prohibitions;
use baton_workspace::init::{Host, Options, rule_files};

use crate::kernel::{Call, Result, Subject};
use crate::subjects::constraint::records::{Declaration, normalised};
use crate::subjects::constraint::{self, Rule, Rulebooks, Site};
use crate::subjects::init;

/// The most rules suggested at once, since nobody would read more. Accepting some makes room for the rest.
const MAX_SUGGESTIONS: usize = 200;

pub static SUBJECT: Subject = Subject {
    operations: |router| {
        router.on(suggest);
        router.on(starter);
    },
    ..Subject::EMPTY
};

fn suggest(call: &Call, _: SuggestConstraints) -> Result<Suggestions> {
    let checkout = call.place.checkout.as_ref().ok_or_else(|| {
        Error::invalid("This is not a project's folder.", "Go to the project, or pass `workspace`.")
    })?;
    let released = call.read(init::released)?;
    let mut known = known_rules(call)?;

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

fn starter(call: &Call, _: StarterConstraints) -> Result<Suggestions> {
    let known = known_rules(call)?;
    let knowledge = call.shared.state::<Rulebooks>().knowledge(call);
    let new = STARTER_RULES.into_iter().filter(|text| !known.contains(&(normalised(text), None)));
    let suggestions = new.map(|text| {
        let rule = knowledge
            .read_stored(&Declaration { assertion: text.to_owned(), ..Declaration::default() });
        let example = rule.example(&knowledge.programs);
        Suggestion {
            rule: text.to_owned(),
            source: "starter set".to_owned(),
            folder: None,
            reading: constraint::reading(&rule, example.as_ref(), None),
            understood: example.is_some(),
            example: example.map(constraint::example),
        }
    });
    Ok(Suggestions { suggestions: suggestions.collect(), notices: Vec::new() })
}

/// The text and the sub-folder of each rule that applies here. A suspended rule counts too, since the person has
/// decided on it.
fn known_rules(call: &Call) -> Result<HashSet<(String, Option<String>)>> {
    let existing = call.read(|db| Rule::within(db, &Site::of(db, call)?.scope(), None))?;
    let declared = existing.into_iter().map(|rule| rule.declared.record);
    Ok(declared.map(|it| (it.normalised_text(), it.folder)).collect())
}
