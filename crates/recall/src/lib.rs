//! Ranking, and fitting text to a token budget.

pub mod tokens;
