//! The LOAD stage of INIT: decides which files to load and in what order, and puts their scanned text in the report.

use itertools::Itertools;

use super::fields::{self, State};
use super::files::permitted;
use super::markdown::{Document, key};
use super::order::{
    BEYOND_MINIMUM, ENTRY_FILES, Entry, INCLUDE_FILE, Need, Order, STANDARD, Shape, includes,
};
use super::run::Run;
use super::{Importance, Loaded, carry};

/// The files that record the state of the work. `baton init` and `baton boot` read them even if the project's list of
/// files to load does not list them.
pub const STATE_FILES: &[&str] =
    &["STATE.md", "PLAN.md", "TODO.md", "TASKS.md", "SNAPSHOT.md", "CONTEXT.md"];

impl Run<'_> {
    pub(super) fn load(&mut self) {
        let listed = self.order.entries.iter().map(|entry| &entry.path);
        let sources = self.above.to_load.iter().chain(listed).filter_map(|path| self.source(path));
        // One of AGENTS.md and CLAUDE.md is often a symlink to the other, so identical text is loaded once.
        let sources = sources.dedup_by(|a, b| ENTRY_FILES.contains(&&*b.path) && a.text == b.text);
        let sources = sources.collect_vec();
        for file in &sources {
            if let Some(holder) = sources.iter().find(|other| carry::holds(other, file)) {
                self.note(format!("{} is loaded as part of {}.", file.path, holder.path));
            } else {
                let (path, text) = (file.path.clone(), file.text.clone());
                let importance = self.importance(&path);
                self.report.loaded.push(Loaded { path, text, importance });
            }
        }
        if self.order.shape != Shape::Undeclared {
            self.note(format!("The load order is declared in {}.", self.order.file));
        }
        let paths = self.report.loaded.iter().map(|file| &file.path).join(", ");
        self.note(format!("Loaded: {}", if paths.is_empty() { "nothing" } else { &paths }));
        self.read_state();
    }

    fn importance(&self, path: &str) -> Importance {
        let is_entry_file = ENTRY_FILES.contains(&path.trim_start_matches("../"));
        let is_first_run =
            || self.source("STATE.md").is_some_and(|state| state.text.contains("{{"));
        match path {
            "STATE.md" | "TODO.md" => Importance::Current,
            // The report itself says what INIT.md and SNAPSHOT.md would, so they have the lowest priority.
            "INIT.md" | "SNAPSHOT.md" => Importance::Background,
            "BOOTSTRAP.md" if is_first_run() => Importance::Required,
            _ if is_entry_file || self.order.need(path) == Some(Need::Required) => {
                Importance::Required
            }
            _ => Importance::Background,
        }
    }

    pub(super) fn read_state(&mut self) {
        if let Some(source) = self.source("STATE.md") {
            self.state = State::read(&source.text);
        }
        let plan = self.source("PLAN.md");
        let goal = plan.and_then(|plan| Document::parse(&plan.text).field(fields::GOAL));
        self.report.objective = fields::value(&goal).or(fields::value(&self.state.objective));
        self.report.working_on = fields::value(&self.state.objective)
            .filter(|own| Some(key(own)) != self.report.objective.as_deref().map(key));
        self.report.next_action =
            fields::value(&self.state.next_action).or_else(|| self.open_tasks().into_iter().next());
    }

    pub(super) fn open_tasks(&self) -> Vec<String> {
        let list = self.source("TODO.md").or_else(|| self.source("TASKS.md"));
        list.map(|list| Document::parse(&list.text).open_tasks()).unwrap_or_default()
    }

    pub(super) fn entry_files(&self) -> Vec<&'static str> {
        ENTRY_FILES.iter().copied().filter(|name| self.has(name)).collect()
    }

    /// Whether the workspace has opted in to INIT's conventions, by having an INIT.md or declaring a load order.
    pub(super) fn is_structured(&self) -> bool {
        self.has("INIT.md") || self.order.shape != Shape::Undeclared
    }

    /// Returns the list of files that the workspace tells agents to read at start-up, plus the files that are always
    /// read.
    pub(super) fn find_order(&mut self) -> Order {
        let declared = ENTRY_FILES
            .iter()
            .chain([&INCLUDE_FILE])
            .find_map(|name| Order::declared(name, &Document::parse(&self.screen(name)?.text)));
        let mut order = declared.unwrap_or_default();
        self.put_entry_files_first(&mut order);

        if order.is_full() {
            let unlisted =
                STANDARD[1..].iter().filter(|name| !["USER.md", "MEMORY.md"].contains(name));
            order.add(unlisted.map(|&name| (name, Need::Required)));
        } else if order.shape == Shape::Undeclared && self.has("INIT.md") {
            order.add(STANDARD[1..].iter().map(|name| {
                let is_extra = BEYOND_MINIMUM.contains(name);
                (*name, if is_extra { Need::Optional } else { Need::Recommended })
            }));
        }
        if self.has("INIT.md") || order.shape != Shape::Undeclared {
            let always = ["STATE.md", "SNAPSHOT.md", "LEARNINGS.md", "BOOTSTRAP.md"];
            order.add(always.map(|name| (name, Need::Optional)));
        }
        self.relax_for_new_workspace(&mut order);
        order
    }

    fn put_entry_files_first(&mut self, order: &mut Order) {
        let mut names = self.entry_files();
        if names.is_empty() {
            names.push(ENTRY_FILES[0]);
        } else if !self.has("AGENTS.md") {
            // An AGENTS.md that was renamed to CLAUDE.md may still list itself under its old name.
            order.entries.retain(|entry| entry.path != "AGENTS.md");
        }
        let has_usable = names.iter().filter_map(|name| self.screen(name)).count() > 0;
        let need = match (has_usable, self.has("INIT.md")) {
            (true, _) => Need::Optional,
            (false, true) => Need::Required,
            (false, false) => Need::Recommended,
        };
        let unlisted = names.iter().filter(|name| order.need(name).is_none());
        let unlisted = unlisted.map(|name| Entry { path: (*name).into(), need, line: None });
        order.entries.splice(0..0, unlisted.collect_vec());

        let sources = names.iter().filter_map(|name| self.source(name));
        for source in sources.filter(|source| source.text.contains('@')) {
            let included = includes(&Document::parse(&source.text));
            // A coding agent may import the person's own files from outside the workspace. Baton does not check those.
            let inside = included.iter().filter(|entry| permitted(entry.path.as_ref()).is_ok());
            order.add(inside.map(|entry| (entry.path.as_str(), Need::Optional)));
        }
    }

    /// Lowers missing files from required to recommended in a workspace that the person has only begun to fill. That is
    /// so if they copied just the essential files of the public INIT template. It is also so if the list of files to
    /// load names an INIT.md that does not exist yet, and most of the listed files are missing.
    fn relax_for_new_workspace(&self, order: &mut Order) {
        let is_absent = |entry: &Entry| !self.root.join(&entry.path).exists();
        let is_minimum = order.is_full() && !BEYOND_MINIMUM.iter().any(|name| self.has(name));
        let listed = order.entries.iter().filter(|entry| entry.line.is_some());
        let is_outline = order.shape == Shape::List
            && order.need("INIT.md").is_some()
            && !self.has("INIT.md")
            && listed.clone().filter(|entry| is_absent(entry)).count() * 2 > listed.count();
        for entry in &mut order.entries {
            if (is_outline && is_absent(entry))
                || (is_minimum && BEYOND_MINIMUM.contains(&&*entry.path))
            {
                entry.need = entry.need.min(Need::Recommended);
            }
        }
    }
}
