//! One kind of effect that a rule forbids.

use std::fmt;

use itertools::Itertools;

use super::filter::Filter;
use crate::Effect;

#[derive(Clone, Debug, Default)]
pub(super) struct Ban {
    pub filter: Filter,
    pub exceptions: Vec<Filter>,
    /// Any one of these, earlier in the same action, lifts the ban.
    pub prerequisites: Vec<Filter>,
}

impl Ban {
    pub fn breach<'a>(&self, effects: &'a [Effect]) -> Option<&'a Effect> {
        let unprepared = effects
            .iter()
            .take_while(|effect| !self.prerequisites.iter().any(|step| step.fits(effect)));
        unprepared.into_iter().find(|effect| {
            self.filter.fits(effect)
                && !self.exceptions.iter().any(|exception| exception.fits(effect))
        })
    }

    /// Whether `permission` allows a special case of this ban, or the same verb on a wider target.
    pub fn overlaps(&self, permission: &Self) -> bool {
        let verbs = |filter: &Filter| filter.all & crate::language::VOCABULARY.verbs;
        let wider = permission.filter.includes(&self.filter)
            && verbs(&permission.filter) == verbs(&self.filter);
        let excepted =
            self.exceptions.iter().any(|exception| exception.includes(&permission.filter))
                || permission.exceptions.iter().any(|exception| exception.includes(&self.filter));
        (self.filter.includes(&permission.filter) || wider) && !excepted
    }
}

impl fmt::Display for Ban {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}", self.filter)?;
        if !self.exceptions.is_empty() {
            let describe = |exception: &Filter| {
                Some(exception.describe_target())
                    .filter(|it| !it.is_empty())
                    .unwrap_or_else(|| exception.to_string())
            };
            write!(f, " (except: {})", self.exceptions.iter().map(describe).join(", "))?;
        }
        if !self.prerequisites.is_empty() {
            write!(f, ", unless they first {}", self.prerequisites.iter().join(" or "))?;
        }
        Ok(())
    }
}
