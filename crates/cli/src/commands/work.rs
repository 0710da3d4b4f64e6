use baton_api::work;

use crate::console::{Console, Outcome};

#[derive(clap::Args)]
pub struct Resume {
    /// Words that pick among several work items
    query: Vec<String>,
    /// Resume this work item
    #[arg(long, value_name = "ID", visible_alias = "work-id")]
    work: Option<String>,
    /// The most tokens that the brief may take
    #[arg(long, value_name = "TOKENS", visible_alias = "token-budget")]
    budget: Option<usize>,
}

impl Resume {
    pub fn run(self, console: &Console) -> Outcome {
        let query = (!self.query.is_empty()).then(|| self.query.join(" "));
        let brief =
            console.call(&work::Resume { token_budget: self.budget, work_id: self.work, query })?;
        console.show(&brief, |brief| brief.brief.clone())
    }
}
