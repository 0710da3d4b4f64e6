//! What the fuzz targets share.

pub mod history;
pub mod json;
pub mod seeds;
mod store;

use std::sync::LazyLock;

use baton_guard::{Action, Context, Rule, Rulebook};
use jiff::Timestamp;
pub use store::{HANDOFF_SECRET, Store};

/// When the fixtures were made, so that nothing in them has expired.
pub fn now() -> Timestamp {
    let second = include_str!("../../compatibility/0.1/made-at").trim().parse().unwrap();
    Timestamp::from_second(second).unwrap()
}

pub fn context() -> Context {
    Context {
        working_directory: Some("/shop/src".into()),
        project_root: Some("/shop".into()),
        branch: Some("main".into()),
        ..Context::default()
    }
}

/// Asks all that a check asks of an action.
pub fn judge(action: &Action) {
    static RULES: LazyLock<Rulebook<()>> = LazyLock::new(|| {
        let rules = seeds::pairs().step_by(40).map(|pair| ((), Rule::read(&pair.rule)));
        Rulebook::new(rules)
    });
    RULES.violations(action);
    RULES.nearest(action, 3);
    action.written_paths();
    action.effects().iter().for_each(|effect| drop(effect.to_string()));
}
