//! A cache of compiled rules. It is refreshed when a rule changes or the person edits
//! `programs.toml`.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::{Arc, OnceLock};

use baton_api::constraint::{ConstraintType, Verdict};
use baton_api::{Error, Home};
use baton_log::Id;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::Site;
use super::records::{ActiveRule, Declaration};
use crate::kernel::sql::Sql;
use crate::kernel::{Call, Result};

const PROGRAMS: &str = "programs.toml";

#[derive(Default)]
pub struct Rulebooks {
    knowledge: Mutex<Option<Arc<Knowledge>>>,
    books: Mutex<HashMap<Vec<Id>, Arc<Rulebook>>>,
}

/// Descriptions of what programs and their arguments do: the built-in ones, plus those in the
/// person's `programs.toml`.
pub struct Knowledge {
    pub programs: baton_guard::Knowledge,
    /// A message saying why the person's `programs.toml` was ignored, if it could not be read or
    /// parsed.
    pub notice: Option<String>,
    /// The text of `programs.toml` when it was last read, or the read error, for detecting changes.
    source: Result<String, ErrorKind>,
}

/// The compiled rules that apply in one workspace: its own, those of enclosing projects, and the
/// global rules.
pub struct Rulebook {
    /// The active rules, most severe first.
    pub rules: Vec<ActiveRule>,
    /// The compiled rules, each identified by its index in `rules`.
    pub compiled: baton_guard::Rulebook<usize>,
    pub knowledge: Arc<Knowledge>,
    /// The verdict for breaking the most severe rule that Baton could interpret. It is applied to
    /// actions that are too long to analyse.
    pub strictest: Option<Verdict>,
    /// Whether each rule is understood, meaning that Baton can show a command that it stops.
    /// Finding that out takes time, and checking an action does not need it.
    understood: OnceLock<Vec<bool>>,
    stamp: Stamp,
}

impl Rulebook {
    pub fn new(rules: Vec<ActiveRule>, knowledge: Arc<Knowledge>) -> Self {
        let read = Vec::from_iter(rules.iter().map(|it| knowledge.read_stored(&it.declaration)));
        let understood = rules.iter().zip(&read).filter(|(_, read)| read.can_be_broken());
        let strictest = understood.map(|(rule, _)| rule.declaration.severity.verdict()).max();
        let compiled = baton_guard::Rulebook::new(read.into_iter().enumerate());
        Self {
            rules,
            compiled,
            knowledge,
            strictest,
            understood: OnceLock::new(),
            stamp: Stamp::default(),
        }
    }

    /// Each rule, and whether Baton can show a command that it stops.
    pub fn with_understanding(&self) -> impl Iterator<Item = (&ActiveRule, bool)> {
        let understood = self.understood.get_or_init(|| {
            self.compiled.rules().map(|it| it.example(&self.knowledge.programs).is_some()).collect()
        });
        self.rules.iter().zip(understood.iter().copied())
    }
}

/// Row counts that show whether cached rules are out of date. Every change to a rule adds a row to
/// one of these tables, and so does every erasure, so equal counts mean unchanged rules.
type Stamp = (u64, u64, u64);

fn stamp(db: &Connection) -> Result<Stamp> {
    let sql = "SELECT (SELECT count(*) FROM view_constraints), (SELECT count(*) FROM view_constraint_switches),
                      (SELECT count(*) FROM view_erasures)";
    Ok(db.row(sql, [])?.unwrap_or_default())
}

impl Rulebooks {
    pub fn knowledge(&self, call: &Call) -> Arc<Knowledge> {
        let source = Knowledge::source(&call.shared.environment.home);
        let mut known = self.knowledge.lock();
        known.take_if(|known| known.source != source);
        known.get_or_insert_with(|| Arc::new(Knowledge::new(source))).clone()
    }

    pub fn book(&self, call: &Call) -> Result<(Arc<Rulebook>, Site)> {
        let site = call.read(|db| Site::of(db, call))?;
        Ok((self.book_of(call, site.scope())?, site))
    }

    /// The compiled rules of the workspaces in `scope`, from the cache if they have not changed.
    pub fn book_of(&self, call: &Call, scope: Vec<Id>) -> Result<Arc<Rulebook>> {
        let knowledge = self.knowledge(call);
        call.read(|db| {
            let stamp = stamp(db)?;
            let is_current = |book: &Arc<Rulebook>| {
                book.stamp == stamp && Arc::ptr_eq(&book.knowledge, &knowledge)
            };
            if let Some(book) = self.books.lock().get(&scope).filter(|book| is_current(book)) {
                return Ok(book.clone());
            }
            let book = Rulebook::new(ActiveRule::within(db, &scope)?, knowledge.clone());
            let book = Arc::new(Rulebook { stamp, ..book });

            let mut books = self.books.lock();
            books.retain(|_, book| is_current(book));
            books.insert(scope, book.clone());
            Ok(book)
        })
    }
}

impl Knowledge {
    pub fn load(home: &Home) -> Self {
        Self::new(Self::source(home))
    }

    fn source(home: &Home) -> Result<String, ErrorKind> {
        std::fs::read_to_string(home.path().join(PROGRAMS)).map_err(|error| error.kind())
    }

    fn new(source: Result<String, ErrorKind>) -> Self {
        let builtin = || baton_guard::Knowledge::builtin().clone();
        let programs = match &source {
            Ok(text) => baton_guard::Knowledge::with(text).map_err(|error| error.to_string()),
            Err(ErrorKind::NotFound) => Ok(builtin()),
            Err(ErrorKind::InvalidData) => Err("it is not UTF-8".to_owned()),
            Err(kind) => Err(kind.to_string()),
        };
        let notice = programs.as_ref().err().map(|fault| {
            format!("{PROGRAMS} in the data folder is left out ({fault:.200}). Checks use the built-in knowledge.")
        });
        Self { programs: programs.unwrap_or_else(|_| builtin()), notice, source }
    }

    pub fn read(&self, declaration: &Declaration) -> Result<baton_guard::Rule> {
        let Declaration { constraint_type, assertion, stops, allows, folder, .. } = declaration;
        let rule = match constraint_type {
            ConstraintType::ShellPattern => {
                baton_guard::Rule::pattern(assertion).map_err(|error| {
                    let next_step = "Correct it, or declare the rule in plain words as a `policy`.";
                    Error::invalid(format!("`assertion` is {:.400}.", error.to_string()), next_step)
                })?
            }
            _ => baton_guard::Rule::read_with(assertion, &self.programs),
        };
        Ok(rule.taught(stops, allows, &self.programs).within(folder.clone()))
    }

    /// Interprets a stored rule, and never fails. A pattern that does not compile, perhaps synced
    /// from another version of Baton, counts as not understood, so that the other rules still
    /// apply.
    pub fn read_stored(&self, declaration: &Declaration) -> baton_guard::Rule {
        self.read(declaration).unwrap_or_else(|_| baton_guard::Rule::read(""))
    }
}
