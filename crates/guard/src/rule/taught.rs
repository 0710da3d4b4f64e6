//! Commands that a rule's author gave as examples of what it stops and allows. They outrank the rule's words.

use itertools::Itertools;

use super::command::CommandPattern;
use crate::{Action, Context, Effect, Knowledge};

#[derive(Clone, Debug, Default)]
pub(super) struct Taught {
    pub stops: Vec<Lesson>,
    pub allows: Vec<Lesson>,
}

#[derive(Clone, Debug)]
pub(super) struct Lesson {
    pub text: String,
    commands: Vec<CommandPattern>,
    /// The files that the example command's redirections write.
    redirected: Vec<String>,
}

impl Taught {
    pub fn new(stops: &[String], allows: &[String], knowledge: &Knowledge) -> Self {
        let lesson = |text: &String, commands: Vec<CommandPattern>| {
            let action = Action::from_command(text, knowledge, &Context::default());
            let redirections = action.effects().iter().filter(|it| it.invocation.is_none());
            let redirected = redirections.filter_map(Effect::path).map(str::to_owned).collect();
            Lesson { text: text.trim().to_owned(), commands, redirected }
        };
        let stop = |text: &String| {
            let mut lesson = lesson(text, CommandPattern::forbidding(text, knowledge));
            // In `cd api && make reset` and `echo x > VERSION`, the first command is beside the point.
            let is_incidental =
                |it: &CommandPattern| matches!(it.program(), "cd" | "echo" | "printf");
            if !lesson.redirected.is_empty() || !lesson.commands.iter().all(is_incidental) {
                lesson.commands.retain(|it| !is_incidental(it));
            }
            lesson
        };
        let allow = |text: &String| lesson(text, CommandPattern::as_written(text, knowledge));
        Self { stops: stops.iter().map(stop).collect(), allows: allows.iter().map(allow).collect() }
    }

    /// Whether the whole action is one of the examples to allow.
    pub fn allows_whole(&self, action: &Action) -> bool {
        self.allows.iter().any(|lesson| lesson.text == action.text().trim())
    }

    /// Whether the effect comes from a command that was allowed. A further argument makes it another command, since
    /// allowing `rm -r build` must not allow `rm -r build src`.
    pub fn allows_effect(&self, effect: &Effect) -> bool {
        let single = self.allows.iter().filter_map(|it| it.commands.iter().exactly_one().ok());
        single.into_iter().any(|allowed| effect.commands().any(|it| allowed.is_exactly(it)))
    }

    /// If the action is or contains an example to stop: the effect to blame, where there is one. Further arguments
    /// and wrappers do not hide the example.
    pub fn stopped<'a>(&self, action: &'a Action) -> Option<Option<&'a Effect>> {
        if self.stops.iter().any(|lesson| lesson.text == action.text().trim()) {
            return Some(None);
        }
        let find = |is_it: &dyn Fn(&Effect) -> bool| {
            let mut real = action.effects().iter().filter(|it| is_it(it));
            real.find(|it| !it.concepts.has("rehearsal") && !self.allows_effect(it))
        };
        self.stops.iter().find_map(|lesson| {
            let commands = lesson.commands.iter().map(|command| find(&|it| command.fits(it)));
            let files = lesson.redirected.iter().map(|path| {
                find(&|it| it.paths().contains(path.as_str()) && it.concepts.has("change"))
            });
            commands.chain(files).collect::<Option<Vec<_>>>()?.pop().map(Some)
        })
    }
}
