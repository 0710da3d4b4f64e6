//! `baton review` on a terminal: shows the open items one by one, and takes a key for each.

use std::io::{Write, stdout};
use std::thread;
use std::time::{Duration, Instant};

use ::console::{Key, Term};
use baton_api::review::{
    ResolveReview, ReviewAction, ReviewItem, ReviewKind, ReviewOutcome, ShowReview, UndoReview,
};
use baton_api::{Error, Result, printable};

use super::{heading, sides};
use crate::console::{Console, Outcome, count, word, written};

/// The most competing versions of a review item that can be chosen from here, since a single digit
/// picks the one to keep.
const MOST_SIDES: usize = 9;

/// How long the item after a decision ignores keys, so that a key pressed twice does not decide it
/// unread.
const PAUSE: Duration = Duration::from_millis(500);
/// A key that comes this soon after the prompt was typed before it.
const TYPED_AHEAD: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
enum Choice {
    /// An action, with the position of the version to keep.
    Decide(ReviewAction, usize),
    Skip,
    Undo,
    Quit,
}

pub fn walk(console: &Console, ids: &[String]) -> Outcome {
    // `undoable` has the positions of the decisions that can be taken back.
    let (mut position, mut settled, mut undoable) = (0, 0, Vec::new());
    let mut has_just_decided = false;
    while position < ids.len() || !undoable.is_empty() {
        let item = match ids.get(position) {
            None => None,
            Some(id) => match console.call(&ShowReview { review_id: id.clone() }) {
                Ok(item) if item.outcome.is_none() => Some(item),
                // An earlier decision, or an agent, has settled this review item meanwhile.
                _ => {
                    position += 1;
                    continue;
                }
            },
        };
        let mut keys = item.as_ref().map(keys_for).unwrap_or_default();
        keys.extend(undoable.last().map(|_| ('u', "undo the last".to_owned(), Choice::Undo)));
        keys.push(('q', "quit".to_owned(), Choice::Quit));
        console.tell(&match &item {
            Some(item) => {
                let sides = sides(item, |number, _| format!("{number}."));
                format!("\n[{} of {}] {}\n{sides}\n", position + 1, ids.len(), heading(item))
            }
            None => "\nThat was the last item.".to_owned(),
        });

        if has_just_decided {
            thread::sleep(PAUSE);
        }
        let choice = ask(&keys)?;
        has_just_decided = matches!(choice, Choice::Decide(..) | Choice::Undo);
        let done = match (choice, item) {
            (Choice::Decide(action, side), Some(item)) => {
                decide(console, &item, action, side).map(|outcome| {
                    if let Some(outcome) = outcome {
                        undoable.extend(outcome.can_undo.then_some(position));
                        (position, settled) = (position + 1, settled + 1);
                    }
                })
            }
            (Choice::Undo, _) => undoable.last().copied().map_or(Ok(()), |last| {
                console.call(&UndoReview { review_id: ids[last].clone() })?;
                undoable.pop();
                (position, settled) = (last, settled - 1);
                Ok(())
            }),
            (Choice::Quit, _) => break,
            _ => {
                position += 1;
                Ok(())
            }
        };
        done.unwrap_or_else(|error| console.warn(&error));
    }
    let settled = count(settled, "item", "items");
    written(writeln!(
        stdout(),
        "\nSettled {settled}. `baton review list --decided` shows past decisions."
    ))
}

/// The keys that an item offers, each with its label.
fn keys_for(item: &ReviewItem) -> Vec<(char, String, Choice)> {
    use ReviewAction::{Approve, Dismiss, Keep, Merge, Reject};
    let mut keys = Vec::new();
    for &action in &item.actions {
        if action == Keep && item.sides.len() > 1 {
            let sides = ('1'..).zip(0..item.sides.len().min(MOST_SIDES));
            keys.extend(
                sides.map(|(key, side)| (key, format!("keep {key}"), Choice::Decide(Keep, side))),
            );
            continue;
        }
        let label = match (item.kind, action) {
            (ReviewKind::StaleFact, Keep) => "keep: still true".to_owned(),
            (ReviewKind::StaleFact, Reject) => "reject: withdraw it".to_owned(),
            (ReviewKind::Quarantine, Approve) => "approve: release the file".to_owned(),
            (ReviewKind::ChangedFile, Approve) => "accept the change".to_owned(),
            (ReviewKind::ChangedFile, Reject) => "restore the file".to_owned(),
            (ReviewKind::Fork, Merge) => "merge all sides' results".to_owned(),
            _ => word(action),
        };
        let key = match action {
            Keep => 'k',
            Merge => 'm',
            Approve => 'a',
            Reject => 'r',
            Dismiss => 'd',
        };
        keys.push((key, label, Choice::Decide(action, 0)));
    }
    keys.push(('s', "skip".to_owned(), Choice::Skip));
    keys
}

/// Lists the keys, and waits until one of them is pressed. Keys that were typed earlier are ignored.
fn ask(keys: &[(char, String, Choice)]) -> Result<Choice> {
    let menu: Vec<_> = keys.iter().map(|(key, label, _)| format!("[{key}] {label}")).collect();
    let terminal = Term::stdout();
    #[cfg(unix)]
    rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush)
        .map_err(Error::internal)?;
    terminal.write_str(&format!("{}\n> ", menu.join("  "))).map_err(Error::internal)?;
    let asked_at = Instant::now();
    loop {
        let pressed = match terminal.read_key() {
            // Emptying a Windows console's input takes unsafe code, so waiting keys are read and dropped.
            Ok(_) if cfg!(windows) && asked_at.elapsed() < TYPED_AHEAD => continue,
            Ok(Key::Escape | Key::Char('\u{4}')) | Err(_) => 'q',
            Ok(Key::Char(key)) => key.to_ascii_lowercase(),
            Ok(_) => continue,
        };
        if let Some((_, label, choice)) = keys.iter().find(|(key, ..)| *key == pressed) {
            terminal.write_line(label).map_err(Error::internal)?;
            return Ok(*choice);
        }
    }
}

/// Carries out the action, and returns its outcome unless the person backed out of it.
fn decide(
    console: &Console,
    item: &ReviewItem,
    action: ReviewAction,
    side: usize,
) -> Result<Option<ReviewOutcome>> {
    let mut text = None;
    if action == ReviewAction::Merge && item.kind != ReviewKind::Fork {
        let terminal = Term::stdout();
        let prompt = printable(&format!("The value of {} (Enter alone goes back):", item.title));
        let typed = terminal.write_str(&(prompt + " ")).and_then(|()| terminal.read_line());
        let typed = typed.map_err(Error::internal)?;
        if typed.trim().is_empty() {
            return Ok(None);
        }
        text = Some(typed);
    }
    let kept = item.sides.get(side).filter(|_| action == ReviewAction::Keep);
    let (review_id, record_id) = (item.review_id.clone(), kept.map(|side| side.record_id.clone()));
    console.call(&ResolveReview { review_id, action, record_id, text }).map(|item| item.outcome)
}
