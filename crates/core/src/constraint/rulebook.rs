//! Compiled rules, kept until the rules or the person's `programs.toml` change.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::sync::Arc;

use baton_api::Error;
use baton_api::constraint::ConstraintType;
use baton_log::Id;
use parking_lot::Mutex;
use rusqlite::Connection;

use super::records::{Declaration, Rule};
use crate::sql::Sql;
use crate::{Call, Result, workspace};

const PROGRAMS: &str = "programs.toml";

#[derive(Default)]
pub struct Rulebooks {
    knowledge: Mutex<Option<Arc<Knowledge>>>,
    books: Mutex<HashMap<Vec<Id>, Arc<Book>>>,
}

/// What is known about programs: the built-in, and the person's own.
pub struct Knowledge {
    pub programs: baton_guard::Knowledge,
    /// Why the person's file is not in use.
    pub notice: Option<String>,
    /// The file as it was read.
    source: Result<String, ErrorKind>,
}

/// The active rules of one workspace, with those that cover it and the global ones.
pub struct Book {
    /// Most severe first.
    pub rules: Vec<Rule>,
    /// Keyed by their places in `rules`.
    pub compiled: baton_guard::Rulebook<usize>,
    pub knowledge: Arc<Knowledge>,
    stamp: Stamp,
}

/// Views only grow, except by an erasure. So while these counts stay the same, so do the rules.
type Stamp = (u64, u64, u64);

fn stamp(db: &Connection) -> Result<Stamp> {
    let sql = "SELECT (SELECT count(*) FROM view_constraints), (SELECT count(*) FROM view_constraint_switches),
                      (SELECT count(*) FROM view_erasures)";
    Ok(db.row(sql, [])?.unwrap_or_default())
}

impl Rulebooks {
    pub fn knowledge(&self, call: &Call) -> Arc<Knowledge> {
        let file = call.shared.environment.home.path().join(PROGRAMS);
        let source = std::fs::read_to_string(file).map_err(|error| error.kind());
        let mut known = self.knowledge.lock();
        known.take_if(|known| known.source != source);
        known.get_or_insert_with(|| Arc::new(Knowledge::new(source))).clone()
    }

    pub fn book(&self, call: &Call) -> Result<Arc<Book>> {
        let knowledge = self.knowledge(call);
        call.read(|db| {
            let scope = workspace::rule_scope(db, call)?;
            let stamp = stamp(db)?;
            let is_current =
                |book: &Arc<Book>| book.stamp == stamp && Arc::ptr_eq(&book.knowledge, &knowledge);
            if let Some(book) = self.books.lock().get(&scope).filter(|book| is_current(book)) {
                return Ok(book.clone());
            }
            let mut rules = Rule::within(db, &scope, None)?;
            rules.retain(Rule::is_active);
            let compiled = rules.iter().map(|rule| knowledge.read_stored(&rule.declared.record));
            let compiled = baton_guard::Rulebook::new(compiled.enumerate());
            let book = Arc::new(Book { rules, compiled, knowledge: knowledge.clone(), stamp });

            let mut books = self.books.lock();
            books.retain(|_, book| is_current(book));
            books.insert(scope, book.clone());
            Ok(book)
        })
    }
}

impl Knowledge {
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
        let assertion = &declaration.assertion;
        if declaration.constraint_type != ConstraintType::ShellPattern {
            return Ok(baton_guard::Rule::read_with(assertion, &self.programs));
        }
        baton_guard::Rule::pattern(assertion).map_err(|error| {
            let next_step = "Correct it, or declare the rule in plain words as a `policy`.";
            Error::invalid(format!("`assertion` is {:.400}.", error.to_string()), next_step).into()
        })
    }

    /// A pattern from elsewhere that does not compile here counts as not understood, and the other rules still hold.
    pub fn read_stored(&self, declaration: &Declaration) -> baton_guard::Rule {
        self.read(declaration).unwrap_or_else(|_| baton_guard::Rule::read(""))
    }
}
