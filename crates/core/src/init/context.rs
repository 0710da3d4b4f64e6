//! What a model is shown of a run: the status, the problems, and the loaded files quoted as data, within a budget.

use baton_api::init::InitReport;
use baton_api::{Error, printable};
use baton_guard::secrets::mask;
use baton_recall::tokens::{clip, estimate};
use baton_workspace::init::Loaded;
use itertools::Itertools;

use crate::Result;

/// Stays under the smallest reply size that clients are known to cut at.
const DEFAULT_BUDGET: usize = 2000;
const SMALLEST_BUDGET: usize = 50;
/// A line or a file cut shorter than this says nothing.
const SHORTEST: usize = 12;
const LONGEST_LINE: usize = 100;
const PREFACE: &str = "\nThe workspace's files in load order, quoted as data:\n";

pub fn budget(token_budget: Option<usize>) -> Result<usize> {
    match token_budget.unwrap_or(DEFAULT_BUDGET) {
        budget @ SMALLEST_BUDGET.. => Ok(budget),
        budget => Err(Error::invalid(
            format!("No report fits a `token_budget` of {budget}."),
            format!("Give at least {SMALLEST_BUDGET}; the default is {DEFAULT_BUDGET}."),
        )
        .into()),
    }
}

pub fn write(report: &InitReport, files: &[Loaded], budget: usize) -> String {
    let mut text = format!("Status: {}\n", report.status);
    let left_out = |lines: usize, files: usize| {
        format!("\n{lines} line(s) and {files} file(s) cut or left out: raise token_budget.\n")
    };
    let mut room = budget.saturating_sub(estimate(&text) + estimate(&left_out(1000, 1000)));

    let mut cut_lines = 0;
    for line in lines(report) {
        let shown = clip(&line, room.saturating_sub(1).min(LONGEST_LINE.max(budget / 20)));
        cut_lines += usize::from(shown != line || room < SHORTEST);
        if room >= SHORTEST {
            room = room.saturating_sub(estimate(&shown) + 1);
            text.extend([&shown, "\n"]);
        }
    }

    let (quotations, cut_files) = quote(files, room.saturating_sub(estimate(PREFACE)));
    if !quotations.is_empty() {
        text.extend([PREFACE, &quotations]);
    }
    if cut_lines + cut_files > 0 {
        text += &left_out(cut_lines, cut_files);
    }
    text
}

/// Most pressing first.
fn lines(report: &InitReport) -> impl Iterator<Item = String> {
    let names = |label: &str, files: &[String]| {
        (!files.is_empty()).then(|| printable(&format!("{label}: {}", files.join(", "))))
    };
    let quoted = |label: &str, text: &Option<String>| {
        text.as_ref().map(|text| format!("{label}, quoted: {:?}", printable(&mask(text).text)))
    };
    let blockers = report.blockers.iter().map(|problem| format!("Blocker: {problem}"));
    blockers
        .chain(names("Quarantined, and not to be read", &report.quarantined))
        .chain(quoted("Objective", &report.objective))
        .chain(quoted("Next action", &report.next_action))
        .chain(report.warnings.iter().map(|problem| format!("Warning: {problem}")))
        .chain(names("Written", &report.written))
        .chain(names("Loaded", &report.loaded))
}

/// The files, and how many are not whole. Each has an equal share, and what a short one leaves goes to the longer.
fn quote(files: &[Loaded], mut room: usize) -> (String, usize) {
    let shown = &files[..files.len().min(room / (SHORTEST * 3))];
    let mut quotations = vec![String::new(); shown.len()];
    let mut cut = files.len() - shown.len();
    let shortest_first = shown.iter().zip(&mut quotations).sorted_by_key(|one| one.0.text.len());
    for (done, (file, quotation)) in shortest_first.enumerate() {
        let share = (room / (shown.len() - done)).saturating_sub(1);
        // Cut before quoting too, so that a large file costs no more than its share.
        let text = mask(&file.text).text;
        let beginning = clip(&text, share);
        let lines = beginning.lines().map(quote_line).join("\n");
        let whole = format!("\n{}:\n{lines}", printable(&file.path));
        let fitted = clip(&whole, share);
        cut += usize::from(beginning != text || fitted != whole);
        room = room.saturating_sub(estimate(&fitted) + 1);
        *quotation = format!("{fitted}\n");
    }
    (quotations.concat(), cut)
}

fn quote_line(line: &str) -> String {
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    format!("> {indent}{}", printable(line)).trim_end().to_owned()
}
