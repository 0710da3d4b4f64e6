//! Ranking by words and by meaning, and fitting text to a token budget.

pub mod likeness;
pub mod model;
pub mod ranking;
pub mod tokens;
pub mod words;
