//! Baton's block in a person's Markdown file: a few labelled lines between two marker comments. Baton changes no other
//! lines of such a file.

use std::ops::Range;

use itertools::Itertools;
use pulldown_cmark::{Event, Parser, Tag};

use super::markdown::split_lines;
use super::write::{line_ending, with_paragraph};

const BEGIN: &str = "<!-- baton:begin -->";
const END: &str = "<!-- baton:end -->";
/// The labels that start the lines of Baton's block in a Markdown file. Each appears at most once. Release 0.1 wrote
/// the last two in CONTEXT.md.
const LABELS: [&str; 6] =
    ["Status: ", "Warnings: ", "Blockers: ", "Objective: ", "Last wake: ", "Next action: "];

/// Finds the byte range of Baton's block, markers included. A marker counts only as a whole line, outside code blocks,
/// and paired with the other marker, so text that merely mentions the markers is never overwritten.
pub fn find(text: &str) -> Option<Range<usize>> {
    let markers = split_lines(text).filter(|(_, line)| [BEGIN, END].contains(line));
    let pairs = markers
        .tuple_windows()
        .filter(|((_, first), (_, second))| (*first, *second) == (BEGIN, END));
    let mut blocks = pairs.map(|((start, _), (end, _))| start..end + END.len()).collect_vec();
    blocks
        .retain(|block| text[block.clone()].split(['\n', '\r']).any(|line| label(line).is_some()));
    // Baton appends its block at the end of the file, so a final block counts even if an unclosed code fence precedes
    // it.
    if let Some(last) = blocks.pop_if(|block| text[block.end..].trim().is_empty()) {
        return Some(last);
    }
    if blocks.is_empty() {
        return None;
    }
    let examples = Parser::new(text).into_offset_iter().filter_map(|(event, range)| {
        let is_closed = || text[range.clone()].trim_end().ends_with(['`', '~']);
        (matches!(event, Event::Start(Tag::CodeBlock(_))) && is_closed()).then_some(range)
    });
    let examples = examples.collect_vec();
    blocks.into_iter().rfind(|block| {
        let place = examples.partition_point(|example| example.end <= block.start);
        examples.get(place).is_none_or(|example| example.start > block.start)
    })
}

/// The person's own text: `text` without Baton's lines and markers, with `\n` after each line but the last.
pub fn without(text: &str) -> String {
    let own = find(text).unwrap_or_default();
    let is_ours =
        |line: &str| line.is_empty() || label(line).is_some() || [BEGIN, END].contains(&line);
    let lines = split_lines(text).filter(|(start, line)| !(own.contains(start) && is_ours(line)));
    lines.map(|(_, line)| line).join("\n").trim_end().to_owned()
}

fn label(line: &str) -> Option<&'static str> {
    LABELS.into_iter().find(|label| line.starts_with(label))
}

/// Returns `text` with `lines` as the content of Baton's block, appending the block if there is none. Lines that
/// someone else wrote inside the block are moved just below it.
pub fn rewritten(text: &str, lines: &[String]) -> String {
    let end = line_ending(text);
    let block = [BEGIN, &lines.join(end), END].join(end);
    let Some(old) = find(text) else { return with_paragraph(text, &block) };
    let mut labels = lines.iter().filter_map(|line| label(line)).collect_vec();
    let mut is_ours = |line: &str| {
        let place = labels.iter().position(|ours| Some(*ours) == label(line));
        place.map(|place| labels.swap_remove(place)).is_some()
    };
    let inside = &text[old.start + BEGIN.len()..old.end - END.len()];
    let separator = if inside.contains('\n') { '\n' } else { '\r' };
    let theirs: String = inside.split_inclusive(separator).filter(|line| !is_ours(line)).collect();
    let theirs = match theirs.trim_matches(['\n', '\r']) {
        blank if blank.trim().is_empty() => String::new(),
        notes => [end, end, notes].concat(),
    };
    [&text[..old.start], &block, &theirs, &text[old.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn declared(text: &str, status: &str) -> String {
        rewritten(text, &[format!("Status: {status}"), "Warnings: NONE".to_owned()])
    }

    #[test]
    fn no_line_of_the_persons_is_lost_whatever_it_says_of_the_markers() {
        let pieces = [
            format!("Baton writes between `{BEGIN}`"),
            format!("and {END} here."),
            BEGIN.to_owned(),
            END.to_owned(),
            format!("```\n{BEGIN}\nStatus: an example\n{END}\n```"),
            format!("    {BEGIN}\n    Status: indented\n    {END}"),
            "A note".to_owned(),
        ];
        for end in ["\n", "\r\n"] {
            for chosen in std::iter::repeat_n(&pieces, 4).multi_cartesian_product() {
                let text = (chosen.into_iter().join("\n\n") + "\n").replace('\n', end);
                let ready = declared(&text, "READY");
                assert!(ready.starts_with(&text), "{ready}");
                let with_notes = format!("{ready}{end}Later notes{end}");
                assert_eq!(
                    declared(&with_notes, "BLOCKED"),
                    with_notes.replace("READY", "BLOCKED")
                );
            }
        }
    }

    #[test]
    fn a_note_inside_the_block_moves_below_it() {
        let text =
            declared("# State\n", "READY").replace("NONE\n", "NONE\n- Ask legal\nStatus: mine\n");
        let expected = declared("# State\n", "BLOCKED") + "\n- Ask legal\nStatus: mine\n";
        assert_eq!(declared(&text, "BLOCKED"), expected);
        assert_eq!(declared(&expected, "BLOCKED"), expected);
    }

    #[test]
    fn a_code_block_that_is_never_closed_gains_one_block_only() {
        let once = declared("```\nmake\n", "READY") + "More\n";
        assert_eq!(declared(&once, "READY"), once);
    }
}
