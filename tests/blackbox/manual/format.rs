//! The format page lists exactly the kinds of entry that the subjects declare.

use std::collections::BTreeSet;
use std::fs;

use super::page::repository;

#[test]
fn the_format_page_lists_every_kind_of_entry() {
    let page = fs::read_to_string(repository().join("docs/format.md")).unwrap();
    let rows = page.lines().skip_while(|line| *line != "## Kinds").skip(1);
    let rows = rows.take_while(|line| !line.starts_with('#'));
    let first_cells = rows.filter_map(|row| row.strip_prefix('|')?.split('|').next());
    let listed: BTreeSet<&str> =
        first_cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();

    assert_eq!(listed, baton_core::kinds().collect());
}
