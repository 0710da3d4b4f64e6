//! One kind of effect that a rule forbids.

use super::command::CommandPattern;
use super::filter::Filter;
use crate::Effect;

#[derive(Clone, Debug, Default)]
pub(super) struct Ban {
    pub filter: Filter,
    pub exceptions: Vec<Filter>,
    /// Steps such as running the tests. If any of them comes earlier in the same action, the prohibition does not
    /// apply.
    pub prerequisites: Vec<Filter>,
    /// Whether the clause has unknown words, which may narrow it in a way that was not understood.
    pub ignores_words: bool,
    /// The tasks that the rule recommends, whose own commands do not count.
    pub allowed_tasks: Vec<CommandPattern>,
}

impl Ban {
    /// The first effect that falls under the ban and is not `exempt`.
    pub fn breach<'a>(
        &self,
        effects: &'a [Effect],
        exempt: impl Fn(&Effect) -> bool,
    ) -> Option<&'a Effect> {
        let mut unprepared = effects
            .iter()
            .take_while(|effect| !self.prerequisites.iter().any(|step| step.fits(effect)));
        let found = unprepared.find(|effect| {
            self.filter.fits(effect)
                && !self.exceptions.iter().any(|exception| exception.fits(effect))
                && !self.spares_task(effect)
                && !exempt(effect)
        })?;
        let has = |command: &CommandPattern| effects.iter().any(|effect| command.fits(effect));
        self.filter.along_with.iter().all(has).then_some(found)
    }

    /// "Never edit `dist/`" is about the agent's own edits, not about the build script that writes there. Only a ban on
    /// deleting, or on a command, reaches what a task does to the project's files.
    fn spares_task(&self, effect: &Effect) -> bool {
        let Some(task) = &effect.task else { return false };
        let is_about_edits =
            !self.filter.all.has("delete") && self.filter.commands().next().is_none();
        let touches_own_file = effect.path.is_some()
            && effect.concepts.has_any("change read")
            && !effect.concepts.has_any("outside remote send");
        self.filter.none.has("tooling")
            || is_about_edits && touches_own_file
            || self.allowed_tasks.iter().any(|allowed| allowed.matches(task))
    }

    /// Whether an exception covers all that this prohibition forbids, as in "run only the affected tests".
    pub fn excepts_itself(&self) -> bool {
        self.exceptions.iter().any(|it| it.none.is_empty() && it.includes(&self.filter))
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
