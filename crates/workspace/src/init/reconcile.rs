//! The RECONCILE stage of INIT: reports where the state files disagree with each other or with this machine.

use itertools::Itertools;

use super::Problem;
use super::fields::{self, Field};
use super::markdown::{Document, key};
use super::order::Need;
use super::run::Run;

impl Run<'_> {
    pub(super) fn reconcile(&mut self) {
        self.reconcile_hierarchy();
        self.reconcile_snapshot();
        self.reconcile_context();
        self.report_own_blockers();
        let children = self.report.hierarchy.iter().filter(|node| node.parent.is_some()).count();
        self.note(format!("Children compared with their parents: {children}"));
        if let Some(objective) = self.report.working_on.clone() {
            self.note(format!("Within the goal of PLAN.md, STATE.md is working on: {objective}"));
        }
    }

    pub(super) fn reconcile_snapshot(&mut self) {
        let Some(source) = self.source("SNAPSHOT.md") else { return };
        let snapshot = Document::parse(&source.text);
        let fix = if self.state.is_blocked() {
            "SNAPSHOT.md keeps the last good state until STATE.md is no longer BLOCKED."
        } else if self.has("INIT.md") && !self.is_released(&source) {
            "If STATE.md is right, `baton init` refreshes the snapshot."
        } else {
            "Correct whichever of the two is wrong."
        };
        // The next action changes with every step of the work, so a difference in that field gives no warning.
        for (keys, current, need) in [
            (fields::STATUS, self.state.status.clone(), Need::Recommended),
            (fields::OBJECTIVE, self.state.objective.clone(), Need::Recommended),
            (fields::WORKSPACE, self.state.workspace.clone(), Need::Recommended),
            (fields::NEXT_ACTION, self.state.next_action.clone(), Need::Optional),
        ] {
            let (Some(current), Some(then)) = (current, fields::value(&snapshot.field(keys)))
            else {
                continue;
            };
            if let Some(now) = current.value().filter(|now| masked_key(now) != masked_key(&then)) {
                self.has_drifted = true;
                let (name, now, then) = (keys[0], excerpt(now), excerpt(&then));
                let message =
                    format!("Drift: the {name} is {now} in STATE.md and {then} in SNAPSHOT.md.");
                let problem = Problem::new("STATE.md", current.line, message, fix);
                self.drift.extend((need > Need::Optional).then(|| problem.clone()));
                self.raise(need, problem);
            }
        }
        let then = fields::value(&snapshot.field(fields::BLOCKERS)).map(|then| masked_key(&then));
        let is_new = |blocker: &&fields::Blocker| {
            then.as_ref().is_some_and(|then| !then.contains(&masked_key(&blocker.text)))
        };
        let new = self.state.blockers.iter().filter(is_new).count();
        if new > 0 {
            self.note(format!("Blockers in STATE.md that SNAPSHOT.md lacks: {new}"));
        }
    }

    fn reconcile_context(&mut self) {
        let Some(source) = self.source("CONTEXT.md") else { return };
        let context = Document::parse(&source.text);
        let host = &self.options.host;
        let branch = self.repository().and_then(|tree| tree.branch());
        let folder = self.root.to_string_lossy().into_owned();
        let readings: [(&[&str], Option<String>); 6] = [
            (&["os", "operating system", "platform"], Some(host.os.clone())),
            (&["time zone", "timezone"], host.time_zone.clone()),
            (&["locale"], host.locale.clone()),
            (&["os user", "username"], host.user.clone()),
            (&["branch", "current branch", "git branch"], branch),
            (&["working directory", "cwd"], Some(folder)),
        ];
        for (keys, actual) in readings {
            let (Some(field), Some(actual)) = (context.field(keys), actual) else { continue };
            if disagrees(&field, &actual) {
                let (name, noted, actual) = (keys[0], excerpt(&field.text), excerpt(&actual));
                let message =
                    format!("CONTEXT.md gives the {name} as {noted}, but it is {actual}.");
                let fix = "Check what else has changed, then update that line.";
                self.warn_locally(Problem::new("CONTEXT.md", field.line, message, fix));
            }
        }
    }

    /// Reports the blockers that the agent itself wrote in STATE.md. They concern its task, so they are at most
    /// warnings, and never block INIT.
    pub(super) fn report_own_blockers(&mut self) {
        let fix = "Resolve it, then update STATE.md.";
        let mut raised = Vec::new();
        if let Some(status) = self.state.status.as_ref().filter(|_| self.state.is_blocked()) {
            let message = "STATE.md gives its own status as BLOCKED.";
            raised.push((Need::Recommended, Problem::new("STATE.md", status.line, message, fix)));
        }
        for blocker in &self.state.blockers {
            let warns = blocker.is_severe || self.state.is_blocked();
            let message = format!("STATE.md lists the blocker {}.", excerpt(&blocker.text));
            let need = if warns { Need::Recommended } else { Need::Optional };
            raised.push((need, Problem::new("STATE.md", blocker.line, message, fix)));
        }
        raised.into_iter().for_each(|(need, problem)| self.raise(need, problem));
    }
}

/// Normalises text for comparison, with secrets masked. SNAPSHOT.md stores secrets masked, which must not count as a
/// difference from STATE.md.
fn masked_key(text: &str) -> String {
    key(&baton_guard::secrets::mask(text).text)
}

/// Whether the field contradicts the actual value. A fuller form of the same value does not: `Linux (Debian 13)` agrees
/// with `linux`.
fn disagrees(field: &Field, actual: &str) -> bool {
    let Some(noted) = field.value().map(key) else { return false };
    let actual = key(actual);
    let within = |part: &str, whole: &str| {
        part.split_whitespace().all(|word| whole.split(' ').contains(&word))
    };
    !within(&noted, &actual) && !within(&actual, &noted)
}

/// Prepares text from a file for use in a message: shortened, quoted, and with secrets masked.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 80;
    let text = baton_guard::secrets::mask(text).text;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
