//! Lets a hook check a proposed action by itself when the daemon does not answer, using the copy of
//! the rules that the daemon keeps in a file.
//!
//! Leases (agents' claims on files) and the person's approvals exist only in the database, so this
//! check ignores them: no lease blocks an action, and no approval allows one.

use std::sync::Arc;

use baton_api::Home;
use baton_api::constraint::{ProposedAction, Verdict};
use baton_api::event::{Bundle, Slot, TriggerDecision};
use baton_api::wire::{Identity, Origin};
use baton_guard::secrets;
use baton_log::Id;

use super::action::{self, UNREADABLE_REASON};
use super::{Draft, reserved};
use crate::flows::verdict::LISTED;
use crate::kernel::ids::TypedId;
use crate::kernel::workspace::WorkspaceId;
use crate::kernel::{Result, workspace};
use crate::subjects::constraint::{Action, Knowledge, Rulebook, RulesFile, Site, why_partial};

const NO_APPROVAL: &str =
    "The daemon did not answer, so no approval can lift this for now. `baton doctor` says why.";

pub struct Fallback {
    pub home: Home,
    /// The person's home directory, as opposed to Baton's data folder in `home`.
    pub user_home: baton_workspace::UserHome,
}

impl Fallback {
    /// Checks an action against the rules as the daemon would, but without leases and approvals.
    pub fn check(&self, origin: &Origin, action: ProposedAction) -> baton_api::Result<Bundle> {
        let draft = self.draft(origin, action)?;
        let is_silent = draft.interventions.is_empty();
        Ok(Bundle {
            decision: if is_silent {
                TriggerDecision::NothingToSay
            } else {
                TriggerDecision::Intervene
            },
            verdict: draft.verdict,
            understood: draft.understood,
            interventions: draft.interventions,
            left_out: draft.left_out,
            notice: None,
            discards: draft.discards,
        })
    }

    /// The verdict for an action that could not be parsed at all. It assumes the worst: that the
    /// action breaks the most severe rule of its workspace or, if `origins` is empty, of any
    /// workspace.
    pub fn verdict_on_unread(&self, origins: &[Origin]) -> baton_api::Result<Verdict> {
        let mut file = RulesFile::read(&self.home)?;
        let sites = origins.iter().map(|origin| self.site(&file, origin));
        let scope = Vec::from_iter(sites.flat_map(|site| site.scope()));
        file.rules.retain(|rule| origins.is_empty() || scope.contains(&rule.workspace));
        let verdicts = file.rules.iter().map(|rule| rule.declaration.severity.verdict());
        Ok(verdicts.max().unwrap_or_default())
    }

    fn draft(&self, origin: &Origin, action: ProposedAction) -> Result<Draft> {
        let agent = match &origin.identity {
            Identity::Agent(name) => name.as_str(),
            _ => "",
        };
        if reserved::is_own_tool(&action, agent) {
            return Ok(Draft { verdict: Some(Verdict::Pass), ..Draft::default() });
        }
        let action = Action::new(action)?.by(agent);
        // Report an unreadable rules file only later, because commands reserved for the person must
        // be denied even without it.
        let (file, fault) = match RulesFile::read(&self.home) {
            Ok(file) => (file, None),
            Err(fault) => (RulesFile::default(), Some(fault)),
        };
        let site = self.site(&file, origin);
        let knowledge = Arc::new(Knowledge::load(&self.home));
        let book_of = |scope: &[Id]| {
            let rules = file.rules.iter().filter(|rule| scope.contains(&rule.workspace));
            Arc::new(Rulebook::new(rules.cloned().collect(), knowledge.clone()))
        };
        let book = book_of(&site.scope());
        let ruling = book.rule_on(&action, &site);
        let reaches = site.reaches(&ruling.analyses).into_iter();
        let reached = Vec::from_iter(reaches.map(|it| (it.clone(), book_of(&[it.workspace]))));
        let ruling = ruling.and_within(&reached, &action, &site);
        if let Some(denial) = action::deny_persons_command(&ruling.analyses) {
            return Ok(denial);
        }
        fault.map_or(Ok(()), Err)?;

        let discards = action::discards(&ruling.analyses);
        let mut draft = Draft { verdict: Some(ruling.verdict), discards, ..Draft::default() };
        if ruling.verdict == Verdict::Pass {
            return Ok(draft);
        }
        if matches!(&origin.identity, Identity::Agent(it) if file.restricted_clients.contains(it)) {
            draft.say(Slot::Warning, None, UNREADABLE_REASON.to_owned());
        } else {
            for broken in ruling.broken.iter().take(LISTED) {
                let assertion = secrets::mask(&broken.rule.declaration.assertion).text;
                let author = file.authors.get(&broken.rule.author).cloned().unwrap_or_default();
                draft.rule(
                    "This breaks",
                    broken.rule.cite(&assertion, author, broken.because.as_deref()),
                );
            }
        }
        if ruling.is_partial {
            draft.say(Slot::Warning, None, why_partial(&ruling.analyses).to_owned());
        }
        if ruling.verdict == Verdict::Block {
            draft.say(Slot::Approval, None, NO_APPROVAL.to_owned());
        }
        Ok(draft)
    }

    /// Works out the workspace and folder in which the action would run. If the hook was given
    /// `--workspace` (a path or an id), that overrides its working folder.
    fn site(&self, file: &RulesFile, origin: &Origin) -> Site {
        let (projects, home) = (&file.projects, &self.user_home);
        if let Some(root) = &file.container_root {
            let folder = origin.folder.as_ref().filter(|folder| folder.starts_with(root));
            return Site::find(projects, &[], Some(folder.unwrap_or(root)), home);
        }
        let Some(name) = origin.workspace.as_deref().filter(|name| !name.contains("${")) else {
            return Site::find(projects, &[], origin.folder.as_deref(), home);
        };
        match WorkspaceId::parse(name) {
            Ok(id) => Site::find(projects, projects.members(id.0), projects.folder(id.0), home),
            Err(_) if name == "global" => Site::find(projects, &[], None, home),
            Err(_) => {
                let path = workspace::path_named(name, origin.folder.as_deref(), home);
                Site::find(projects, &[], Some(&path), home)
            }
        }
    }
}
