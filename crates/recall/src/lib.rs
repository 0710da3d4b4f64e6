//! Search ranking, by words and by meaning, and estimating tokens so that text can be fitted to a budget.

pub mod likeness;
pub mod lines;
pub mod model;
pub mod ranking;
pub mod tokens;
pub mod words;
