//! Computes the rules' verdict on an action. The daemon uses this code, and so does a hook that has
//! to check an action without the daemon.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use baton_api::constraint::{Breach, Verdict};
use itertools::Itertools;

use super::records::ActiveRule;
use super::rulebook::Rulebook;
use super::site::Reach;
use super::{Action, Site};
use crate::kernel::ids::TypedId;

pub struct Ruling<'a> {
    pub verdict: Verdict,
    /// What the action would do, with paths relative to the root of the project that it runs in.
    pub analyses: Vec<baton_guard::Action>,
    /// The rules that the action breaks, most severe first.
    pub broken: Vec<Broken<'a>>,
    /// Whether the verdict assumes the worst because the action was too long or too deeply nested
    /// to analyse in full.
    pub is_partial: bool,
}

pub struct Broken<'a> {
    pub rule: &'a ActiveRule,
    verdict: Verdict,
    /// A description of the action's effect that breaks the rule.
    pub because: Option<String>,
}

/// Tells the agent why an action with these analyses was only partly checked, and what to do.
pub fn why_partial(analyses: &[baton_guard::Action]) -> &'static str {
    if analyses.iter().any(baton_guard::Action::hides_typed_commands) {
        "What you would type into this program cannot be checked, so starting it counts as breaking the most severe \
         rule. Give it its commands in the same call, as an argument or a here-document."
    } else {
        "This is too long or too deeply nested to be checked to its end, so it counts as breaking the most severe \
         rule. Split it into smaller steps."
    }
}

impl Rulebook {
    pub fn rule_on(&self, action: &Action, site: &Site) -> Ruling<'_> {
        let own_root = site.root.as_deref();
        let action = action.starting_in(own_root);
        let read =
            |root| action.read(root, site.branch.as_deref(), &site.home, &self.knowledge.programs);
        let analyses = read(own_root);
        let mut is_partial = analyses.iter().any(baton_guard::Action::exceeds_limits);

        let mut broken = Vec::new();
        for root in self.rules.iter().map(|rule| site.root_for(rule.workspace)).unique() {
            let from_elsewhere = (root != own_root).then(|| read(root));
            for analysis in from_elsewhere.as_ref().unwrap_or(&analyses) {
                is_partial |= analysis.exceeds_limits();
                let starts_here = |(_, it): &(_, Broken)| site.root_for(it.rule.workspace) == root;
                broken.extend(self.broken_by(analysis).into_iter().filter(starts_here));
            }
        }
        Ruling { analyses, ..self.conclude(broken, is_partial) }
    }

    /// Checks this project's rules against an action that runs elsewhere, considering only the
    /// parts of the action that touch this project.
    fn rule_within(&self, action: &Action, reach: &Reach, home: &Path) -> Ruling<'_> {
        let whole =
            action.read(Some(&reach.root), reach.branch.as_deref(), home, &self.knowledge.programs);
        let parts = whole.into_iter().map(baton_guard::Action::within_root).collect_vec();
        let broken = parts.iter().flat_map(|part| self.broken_by(part)).collect();
        self.conclude(broken, parts.iter().any(baton_guard::Action::exceeds_limits))
    }

    /// The rules that an analysed action breaks, each paired with its index in `self.rules`.
    fn broken_by(&self, analysis: &baton_guard::Action) -> Vec<(usize, Broken<'_>)> {
        let violations = self.compiled.violations(analysis).into_iter();
        let broken = violations.map(|violation| {
            let rule = &self.rules[*violation.key];
            let at_most = if violation.certain { Verdict::Block } else { Verdict::Warn };
            let verdict = rule.declaration.severity.verdict().min(at_most);
            let because = violation.effect.map(ToString::to_string);
            (*violation.key, Broken { rule, verdict, because })
        });
        broken.collect()
    }

    fn conclude<'a>(&self, mut broken: Vec<(usize, Broken<'a>)>, is_partial: bool) -> Ruling<'a> {
        broken.sort_by_key(|(at, broken)| (Reverse(broken.verdict), *at));
        let broken = broken.into_iter().unique_by(|(at, _)| *at).map(|(_, it)| it).collect_vec();

        let found = broken.first().map(|it| it.verdict).unwrap_or_default();
        let worst_case = if is_partial { self.strictest } else { None };
        let is_partial = worst_case > broken.first().map(|it| it.verdict);
        let verdict = found.max(worst_case.unwrap_or_default());
        Ruling { verdict, analyses: Vec::new(), broken, is_partial }
    }
}

impl<'a> Ruling<'a> {
    /// Extends the verdict with the rules of the other projects that the action
    /// [reaches](Site::reaches) into.
    pub fn and_within(
        mut self,
        reached: &'a [(Reach, Arc<Rulebook>)],
        action: &Action,
        site: &Site,
    ) -> Self {
        for (reach, book) in reached {
            let there =
                book.rule_within(&action.starting_in(Some(site.start())), reach, &site.home);
            if there.verdict > self.verdict {
                (self.verdict, self.is_partial) = (there.verdict, there.is_partial);
            }
            self.broken.extend(there.broken);
        }
        self.broken.sort_by_key(|broken| Reverse(broken.verdict));
        self.broken = self.broken.into_iter().unique_by(|broken| broken.rule.id).collect();
        self
    }
}

impl ActiveRule {
    /// Describes a broken rule for a reply. `assertion` is the rule's text, with secrets already
    /// masked for the reader.
    pub fn cite(&self, assertion: &str, declared_by: String, because: Option<&str>) -> Breach {
        Breach {
            constraint_id: self.id.show(),
            assertion: clipped(assertion),
            severity: self.declaration.severity,
            declared_by,
            because: because.map(clipped),
        }
    }
}

pub fn clipped(text: &str) -> String {
    const LISTED_TOKENS: usize = 120;
    baton_recall::tokens::clip(text, LISTED_TOKENS).into_owned()
}
