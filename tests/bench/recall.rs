//! Recall@10 and the relevance floor on a whole corpus, without the model and with it.

use std::collections::BTreeMap;

use baton_tests::Sandbox;
use baton_tests::recall::{corpus, mean, model};

use crate::measure::verdict;

pub fn run(sandbox: &Sandbox) {
    let groups = corpus().expect("a corpus in ../shared/corpus/recall or BATON_RECALL_CORPUS");
    for (model, target) in
        [(None, 0.75)].into_iter().chain(model().map(|model| (Some(model), 0.82)))
    {
        let (mut recalls, mut silences) = (BTreeMap::<&str, Vec<f64>>::new(), Vec::new());
        for (name, group) in &groups {
            let project = Sandbox::new(sandbox.binary()).repo("project");
            let agent = project.agent_with_model("bench", model.as_deref());
            group.store(&agent);
            project.settle();
            // Groups named like `conv-26` are samples of one kind, and count as one.
            let kind = name.split('-').next().unwrap_or(name);
            recalls.entry(kind).or_default().extend(group.recalls(&agent));
            if model.is_some() {
                silences.extend(group.silences(&agent, &groups, usize::MAX));
            }
        }

        println!("{}", if model.is_some() { "By words and meaning" } else { "By words" });
        for (kind, recalls) in &recalls {
            println!("  {kind:10} recall@10 {:.3} over {} questions", mean(recalls), recalls.len());
        }
        let overall = mean(&recalls.values().map(|recalls| mean(recalls)).collect::<Vec<_>>());
        println!(
            "  mean       recall@10 {overall:.3}, target {target}: {}",
            verdict(overall >= target)
        );
        if !silences.is_empty() {
            let (percent, count) = (100.0 * mean(&silences), silences.len());
            println!(
                "  {percent:.1}% of {count} unrelated questions empty, target 98%: {}",
                verdict(percent >= 98.0)
            );
        }
    }
}
