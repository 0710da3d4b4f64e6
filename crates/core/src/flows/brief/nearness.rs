//! How near a task's files are to the caller's working directory, and to what has been edited lately.

use std::collections::HashSet;

use itertools::Itertools;

use crate::flows::checkpoints::tasks::Task;
use crate::kernel::Call;
use crate::subjects::conversation::Conversation;

/// How near a task is to what the caller is doing. Fields are compared in order, and greater is nearer.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Nearness {
    shares_a_file: bool,
    /// How many levels of folders, from the project's root, the task shares with the caller's folder.
    shared_folders: usize,
}

pub struct Surroundings {
    folder: Option<String>,
    touched: HashSet<String>,
}

impl Surroundings {
    /// Collects the caller's folder and the files edited lately, which tasks are then compared with. `own` is the
    /// caller's conversation, unless that is part of one of the `tasks`.
    pub fn of(call: &Call, own: Option<&Conversation>, tasks: &[Task]) -> Self {
        let mut touched: HashSet<String> = own.iter().flat_map(|it| it.edited(None)).collect();
        if let (Some(checkout), [_, _, ..]) = (&call.place.checkout, tasks) {
            // Older uncommitted files were left by the tasks themselves, and say nothing about
            // which of them is wanted now.
            let since = tasks.iter().map(Task::active_at).max().map(Into::into);
            let uncommitted = checkout.uncommitted().into_iter().flatten();
            touched.extend(uncommitted.filter(|path| checkout.modified_at(path) > since));
        }
        Self { folder: call.place.subfolder(), touched }
    }

    pub fn nearness(&self, task: &Task) -> Nearness {
        if self.folder.is_none() && self.touched.is_empty() {
            return Nearness::default();
        }
        let edited = task.conversations.iter().flat_map(|it| it.edited(None)).collect_vec();
        let heads = task.item.iter().flat_map(|item| &item.heads);
        let recorded = heads.flat_map(|head| head.paths.lines());
        let paths = recorded.chain(edited.iter().map(String::as_str)).collect_vec();
        let shared_folders = |path: &&str| {
            let own = self.folder.iter().flat_map(|folder| folder.split('/'));
            own.zip(path.split('/')).take_while(|(own, other)| own == other).count()
        };
        Nearness {
            shares_a_file: paths.iter().any(|path| self.touched.contains(*path)),
            shared_folders: paths.iter().map(shared_folders).max().unwrap_or_default(),
        }
    }
}
