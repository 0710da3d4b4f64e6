use proptest::prelude::*;
use serde_json::json;

use crate::testing::Machine;

const HOUR: i64 = 3600;
const YEAR: i64 = 365 * 24 * HOUR;

fn objectives(machine: &Machine) -> Vec<String> {
    let listed = machine.call("claude", "list_work", json!({}));
    let work = listed["work"].as_array().unwrap().iter();
    work.map(|work| work["objective"].as_str().unwrap().to_owned()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: prop::test_runner::RngSeed::Fixed(17),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn work_is_listed_in_the_order_of_writing_whatever_the_clock_showed(
        errors in prop::collection::vec(prop::sample::select(vec![0, 0, 3 * HOUR, -3 * HOUR, YEAR, -YEAR, -6 * YEAR]), 2..7),
    ) {
        let (machine, mut written, mut last_error) = (Machine::new(), Vec::new(), 0);
        for (step, error) in errors.into_iter().chain([0]).enumerate() {
            machine.advance(600 + error - last_error);
            last_error = error;
            let name = format!("Task {step}");
            let notes = json!({ "session_id": name, "token_budget": 500, "objective": name });
            machine.call("claude", "session_checkpoint", notes);
            written.insert(0, name);
            prop_assert_eq!(&objectives(&machine), &written);
        }
        prop_assert_eq!(&machine.call("person", "rebuild", json!({}))["changed"], false);
    }
}
