//! Picks the passage of a long record that shows why a search found it.

use baton_recall::words;

/// The sentence in `lines` with most of the query's words, if it has more of them than `title`.
pub fn best<'a>(query: &str, title: &str, lines: impl Iterator<Item = &'a str>) -> Option<String> {
    let wanted = words::content(query);
    let shared = |text: &str| {
        let held = words::tokens(text);
        wanted.iter().filter(|word| held.contains(word)).count()
    };
    let (mut most, mut best) = (shared(&format!("{title:.200}")), None);
    for sentence in lines.flat_map(str::lines).flat_map(|line| line.split_inclusive(". ")) {
        if most == wanted.len() {
            break;
        }
        let count = shared(sentence);
        if count > most {
            (most, best) = (count, Some(sentence.trim().to_owned()));
        }
    }
    best
}
