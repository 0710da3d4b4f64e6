//! Every link within the repository leads somewhere, and the README leads to every page.

use super::assert_none;
use super::page::{Page, repository};

fn resolves(page: &Page, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let path = if file.is_empty() { page.path.clone() } else { page.path.with_file_name(file) };
    repository().join(&path).exists()
        && (anchor.is_empty() || Page::read(path).anchors().iter().any(|it| it == anchor))
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    assert_none(Page::all().iter().flat_map(|page| {
        let broken = page.links().filter(|link| !link.contains("://") && !resolves(page, link));
        broken.map(|link| page.fault(format!("{link} leads nowhere")))
    }));
}

#[test]
fn the_readme_lists_every_page() {
    let listed = Vec::from_iter(Page::read("README.md").links());
    let mut pages = Page::all();
    pages.retain(|page| page.path.starts_with("docs") && !listed.iter().any(|it| page.path == *it));
    assert_none(pages.iter().map(|page| page.fault("the README does not link to it")));
}
