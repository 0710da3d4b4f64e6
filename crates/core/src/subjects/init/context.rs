//! Renders an INIT report as text for an agent, within a token budget: the status, the problems,
//! and the project's instruction files as quotations.

use baton_api::init::InitReport;
use baton_api::{Error, printable};
use baton_guard::secrets::mask;
use baton_recall::tokens::{clip, estimate};
use baton_workspace::init::{Importance, Loaded, without_declaration};
use itertools::Itertools;

use crate::kernel::Result;

/// The default token budget. It is below the smallest size at which any known client truncates a
/// reply.
const DEFAULT_BUDGET: usize = 2000;
const SMALLEST_BUDGET: usize = 50;
/// A line or file that would have to be cut to fewer tokens than this is left out, as it would be
/// useless.
const SHORTEST: usize = 12;
/// The fewest tokens worth giving to a file. If the budget is too small, fewer files are shown.
const USEFUL_SHARE: usize = 60;
/// A file that describes the current state of the work gets this many times another file's tokens.
const CURRENT_WEIGHT: usize = 6;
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

/// A token budget with which no file is cut.
pub fn budget_for_all(files: &[Loaded]) -> usize {
    let quoted = |file: &Loaded| estimate(&file.text) + 2 * file.text.lines().count();
    (DEFAULT_BUDGET + files.iter().map(quoted).sum::<usize>() * 3 / 2).next_multiple_of(1000)
}

/// `for_the_rest` tells the reader how to get what did not fit.
pub fn write(report: &InitReport, files: &[Loaded], budget: usize, for_the_rest: &str) -> String {
    let mut text = format!("Status: {}\n", report.status);
    let left_out = |lines: usize, files: usize| {
        format!("\n{lines} line(s) and {files} file(s) cut or left out: {for_the_rest}.\n")
    };
    let mut room = budget.saturating_sub(estimate(&text) + estimate(&left_out(1000, 1000)));

    let mut cut_lines = 0;
    // Reserve up to two thirds of the budget for the files, so that many warnings cannot crowd them
    // out.
    let for_files = files.iter().map(|file| file.text.len() / 3).sum::<usize>().min(room / 3 * 2);
    let pressing = pressing_lines(report).map(|line| (line, 0));
    for (line, reserved) in pressing.chain(other_lines(report).map(|line| (line, for_files))) {
        let (line, free) = (mask(&line).text, room.saturating_sub(reserved));
        let shown = clip(&line, free.saturating_sub(1).min(LONGEST_LINE.max(budget / 20)));
        cut_lines += usize::from(shown != line || free < SHORTEST);
        if free >= SHORTEST {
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

fn pressing_lines(report: &InitReport) -> impl Iterator<Item = String> {
    let quoted = |label: &str, text: &Option<String>| {
        text.as_ref().map(|text| format!("{label}, quoted: {:?}", printable(&mask(text).text)))
    };
    let blockers = report.blockers.iter().map(|problem| format!("Blocker: {problem}"));
    blockers
        .chain(names("Quarantined, and not to be read", &report.quarantined))
        .chain(quoted("Objective", &report.objective))
        .chain(quoted("Working on", &report.working_on))
        .chain(quoted("Next action", &report.next_action))
        .chain(report.behind.iter().map(|it| printable(&format!("{} {}", it.message, it.fix))))
}

fn other_lines(report: &InitReport) -> impl Iterator<Item = String> {
    let warnings = report.warnings.iter().map(|problem| format!("Warning: {problem}"));
    warnings
        .chain(report.mended.iter().map(|one| printable(&format!("Mended: {}", one.message))))
        .chain(names("Written", &report.written))
        .chain(names("Loaded", &report.loaded))
}

fn names(label: &str, files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| printable(&format!("{label}: {}", files.join(", "))))
}

/// Quotes the files in load order within `room` tokens, and counts those that were cut or left out.
/// The most important files share the tokens first, a short file's unused share goes to longer
/// files, and background files get only what remains.
fn quote(files: &[Loaded], mut room: usize) -> (String, usize) {
    // The budget has to be divided among the files only if the files do not all fit.
    let mut left = room;
    let whole = files.iter().map(|file| {
        let (quotation, is_whole) = quote_file(file, left);
        left = left.checked_sub(estimate(&quotation) + 1).filter(|_| is_whole)?;
        Some(quotation + "\n")
    });
    if let Some(quotations) = whole.collect() {
        return (quotations, 0);
    }

    let weight = |index: usize| match files[index].importance {
        Importance::Current => CURRENT_WEIGHT,
        _ => 1,
    };
    let is_background = |&index: &usize| files[index].importance == Importance::Background;
    let mut waiting =
        (0..files.len()).sorted_by_key(|&index| files[index].importance).collect_vec();
    let (mut quotations, mut cut) = (vec![String::new(); files.len()], files.len());
    while room >= SHORTEST * 3 && !waiting.is_empty() {
        let mut shares = 0;
        let peers =
            waiting.iter().take_while(|one| is_background(one) == is_background(&waiting[0]));
        let fitting = peers.take_while(|&&index| {
            shares += weight(index);
            weight(index) > 1 || shares * USEFUL_SHARE <= room
        });
        let count = fitting.count().max(1);
        let mut shares: usize = waiting[..count].iter().map(|&index| weight(index)).sum();
        for index in
            waiting.drain(..count).sorted_by_key(|&one| files[one].text.len() / weight(one))
        {
            let share = (room.saturating_mul(weight(index)) / shares).saturating_sub(1);
            let (quotation, is_whole) = quote_file(&files[index], share);
            room = room.saturating_sub(estimate(&quotation) + 1);
            shares -= weight(index);
            cut -= usize::from(is_whole);
            quotations[index] = quotation + "\n";
        }
    }
    (quotations.concat(), cut)
}

/// Quotes as much of a file as fits in `share` tokens, and says whether the whole file fitted.
fn quote_file(file: &Loaded, share: usize) -> (String, bool) {
    // Cut the text before quoting it as well as after, to avoid formatting all of a
    // large file.
    let text = without_declaration(&file.text);
    let text = mask(&text).text;
    let beginning = clip(&text, share);
    let lines = beginning.lines().map(quote_line).join("\n");
    let whole = format!("\n{}:\n{lines}", printable(&file.path));
    let fitted = clip(&whole, share);
    (fitted.to_string(), beginning == text && fitted == whole)
}

fn quote_line(line: &str) -> String {
    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
    format!("> {indent}{}", printable(line)).trim_end().to_owned()
}
