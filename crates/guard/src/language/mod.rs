//! The English that rules and descriptions are written in.

mod clause;
mod concepts;
mod terms;
mod vocabulary;

pub(crate) use clause::{Clause, Phrase, Place, clauses};
pub(crate) use concepts::Concepts;
pub(crate) use terms::{Role, Term, forms, singular, stem, terms, words};
pub(crate) use vocabulary::{VOCABULARY, covers};
