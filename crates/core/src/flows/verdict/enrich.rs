//! Describes what an action would do as structured data: its effects, the files and branches that
//! it touches, and whether it can be undone.

use baton_api::constraint::{
    Consequence, ConsequenceMetadata, EnrichAction, Enriched, Proposal, ProposeAction, Resource,
    Reversibility,
};
use baton_guard::Effect;
use itertools::Itertools;

use super::check::{self, Judgement};
use crate::kernel::{Call, Result};
use crate::subjects::constraint::Action;
use crate::subjects::constraint::ruling::clipped;

const LISTED: usize = 20;

const IRREVERSIBLE: [&str; 5] = ["delete", "rewrite", "publish", "send", "pay"];
const HARMLESS: [&str; 3] = ["use", "read", "print"];
const COMPENSABLE: [&str; 5] = ["change", "commit", "push", "merge", "install"];
const MATERIAL: [(&str, &str); 7] = [
    ("production", "touches_production"),
    ("personal", "touches_customer_data"),
    ("personal", "touches_pii"),
    ("secret", "touches_secrets"),
    ("pay", "touches_money"),
    ("publish", "creates_external_obligation"),
    ("message", "creates_external_obligation"),
];

pub fn enrich(call: &Call, input: EnrichAction) -> Result<Proposal> {
    let Judgement { checked, analyses, .. } = check::judge(call, &Action::new(input.action)?)?;
    let effects = analyses.iter().flat_map(|analysis| analysis.effects()).collect_vec();
    let distinct = effects.iter().copied().unique_by(ToString::to_string).collect_vec();
    let listed = &distinct[..distinct.len().min(LISTED)];

    let has = |concept: &'static str| {
        effects.iter().any(|effect| effect.verbs().chain(effect.targets()).contains(&concept))
    };
    let is_harmless = |effect: &&Effect| effect.verbs().all(|verb| HARMLESS.contains(&verb));
    let reversibility = match checked.understood {
        _ if IRREVERSIBLE.into_iter().any(has) => Reversibility::Irreversible,
        true if effects.iter().all(is_harmless) => Reversibility::Reversible,
        true if COMPENSABLE.into_iter().any(has) => Reversibility::ReversibleWithCompensation,
        _ => Reversibility::Unknown,
    };
    let materiality =
        MATERIAL.iter().filter(|(concept, _)| has(concept)).map(|(_, mark)| (*mark).to_owned());
    Ok(Proposal {
        narrative: match listed {
            [] => "Baton cannot tell what this would do.".to_owned(),
            effects => clipped(&format!("It would {}.", effects.iter().join("; "))),
        },
        understood: checked.understood,
        verdict: checked.verdict,
        consequences: listed.iter().copied().map(consequence).collect(),
        affected_resources: listed.iter().copied().filter_map(resource).unique().collect(),
        consequence_metadata: ConsequenceMetadata {
            reversibility,
            materiality: materiality.dedup().collect(),
        },
        left_out: distinct.len() - listed.len(),
        notice: checked.notice,
    })
}

pub fn propose(call: &Call, ProposeAction(input): ProposeAction) -> Result<Enriched> {
    Ok(Enriched { proposal: enrich(call, input)? })
}

fn consequence(effect: &Effect) -> Consequence {
    let detail = clipped(&effect.to_string());
    Consequence {
        // The text of an effect starts with its most specific verb, which serves as the type.
        consequence_type: detail.split(' ').next().unwrap_or_default().to_owned(),
        target: resource(effect).map(|resource| resource.id),
        detail,
    }
}

fn resource(effect: &Effect) -> Option<Resource> {
    let (kind, id) =
        effect.path().map(|path| ("file", path)).or_else(|| Some(("branch", effect.branch()?)))?;
    Some(Resource { id: clipped(id), resource_type: kind.to_owned() })
}
