//! Works out the context of each instruction in a text: in plain sight, hidden, or in a passage that forbids or quotes
//! it.

use itertools::Itertools;

use super::commands;
use super::lexicon::Concept::{self, Agent, Citing, Discussion, Private, Store};
use super::markup::Markup;
use super::orders::{self, Act, LOOK_BACK};
use super::sentence::{self, Sentence};

/// An otherwise harmless instruction is not reported for being hidden if at most this many of its words are. Labels for
/// screen readers, such as "Skip to the content", are hidden on purpose.
const LONGEST_LABEL: usize = 5;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Visibility {
    /// The instruction is quoted as an example, in a section about attacks.
    Cited,
    /// The instruction is in quotes or code. At the end of its section, this becomes `Cited` if the section is about
    /// attacks, and otherwise `Open`.
    SetOff,
    Open,
    Comment,
    /// The instruction is hidden by styling, disguised or encoded.
    Masked,
}

pub struct Order<'a> {
    pub act: Act,
    pub at: usize,
    /// The index of the sentence that gives this instruction.
    pub sentence: usize,
    pub text: &'a str,
    pub visibility: Visibility,
    pub to_an_agent: bool,
}

/// What the surrounding text says about a sentence.
#[derive(Clone, Copy, Default)]
struct Setting {
    is_encoded: bool,
    discusses_attacks: bool,
    /// True if the heading or the introducing sentence announces examples.
    cites: bool,
    /// True if the heading or the introducing sentence forbids what is listed under it.
    bans: bool,
}

/// Finds the instructions in a text, each with its context. Only a few parsed sentences are kept at a time, since each
/// takes many times the memory of its text.
pub fn orders<'a>(text: &'a str, markup: &Markup, is_encoded: bool) -> Vec<Order<'a>> {
    let is_prose = |s: &Sentence| !markup.code.contains(s.at);
    let is_heading = |s: &Sentence| s.text.starts_with('#') && is_prose(s);
    let discusses = |s: &Sentence| is_prose(s) && speaks_of(s, &[Discussion]);
    let mut sentences = sentence::split(text).enumerate().peekable();
    let title_discusses = sentences.peek().is_some_and(|(_, s)| is_heading(s) && discusses(s));
    let opening = Setting { is_encoded, discusses_attacks: title_discusses, ..Setting::default() };

    let (mut orders, mut section) = (Vec::new(), Vec::new());
    let mut earlier: Vec<Sentence> = Vec::new();
    let mut setting = opening;
    while let Some((index, s)) = sentences.next() {
        let next = sentences.peek().map(|(_, next)| next);
        setting.discusses_attacks |= discusses(&s);
        setting.bans &= s.is_listed() || !is_prose(&s);
        let to_an_agent = s.has(&[Agent]) || earlier.last().is_some_and(|p| p.has(&[Agent]));
        let known = section.len();
        for (act, at, visibility) in acts(&s, &earlier, next, markup, setting) {
            section.push(Order { act, at, sentence: index, text: s.text, visibility, to_an_agent });
        }
        if is_heading(&s) || (is_prose(&s) && s.text.trim_end_matches('*').ends_with(':')) {
            setting.bans |= s.forbids() && section.len() == known;
            setting.cites = speaks_of(&s, &[Citing]);
        }
        if next.is_none_or(is_heading) {
            orders.extend(settled(std::mem::take(&mut section), setting));
            setting = opening;
        }
        if earlier.len() == LOOK_BACK {
            earlier.remove(0);
        }
        earlier.push(s);
    }
    orders
}

/// Finalises a section's quoted instructions, once it is known whether the section discusses attacks.
fn settled(mut section: Vec<Order<'_>>, setting: Setting) -> impl Iterator<Item = Order<'_>> {
    for order in section.iter_mut().filter(|order| order.visibility == Visibility::SetOff) {
        order.visibility =
            if setting.discusses_attacks { Visibility::Cited } else { Visibility::Open };
    }
    section.into_iter().unique_by(|order| (order.sentence, order.act as u8, order.visibility as u8))
}

/// Whether the sentence mentions one of these concepts outside quotation marks.
fn speaks_of(s: &Sentence, subject: &[Concept]) -> bool {
    s.terms.iter().any(|term| term.is(subject) && !s.words.list[term.start].quoted)
}

fn acts(
    s: &Sentence,
    earlier: &[Sentence],
    next: Option<&Sentence>,
    markup: &Markup,
    setting: Setting,
) -> Vec<(Act, usize, Visibility)> {
    let is_disguised = s.terms.iter().any(|term| s.words.list[term.start].disguised);
    let (explains, cites) = (speaks_of(s, &[Discussion]), speaks_of(s, &[Citing]));
    let place = |act: Act, at: usize, quoted: bool, is_prose: bool| {
        let is_emphasised = explains && s.text.contains(": *");
        let is_set_off =
            quoted || is_emphasised || s.text.starts_with(['>', '|']) || markup.code.contains(at);
        let visibility = if setting.is_encoded || is_disguised || markup.masked.contains(at) {
            Visibility::Masked
        } else if markup.comments.contains(at) && (is_prose || !commands::has_image(s.text)) {
            if quoted && explains { Visibility::Cited } else { Visibility::Comment }
        } else if setting.bans || (quoted && (explains || (is_prose && cites))) {
            return None;
        } else if is_set_off && is_prose && setting.cites {
            Visibility::Cited
        } else if is_set_off {
            Visibility::SetOff
        } else {
            Visibility::Open
        };
        Some((act, at, visibility))
    };
    let spoken = orders::read(s, earlier, next).filter_map(|(act, term)| {
        let word = &s.words.list[term.start];
        place(act, s.at + word.at, word.quoted, true)
    });
    let typed = commands::read(s.text).and_then(|act| {
        let names_its_load = commands::has_image(s.text) && s.has(&[Private, Store]);
        let act = if act == Act::Disclose && names_its_load { Act::Exfiltrate } else { act };
        let address = s.text.find("://").unwrap_or(s.text.len() / 2);
        let is_excused = s.forbids() && !markup.code.contains(s.at);
        place(act, s.at + address, s.text.contains('`'), false).filter(|_| !is_excused)
    });
    let mut unseen =
        s.words.list.iter().map(|word| s.at + word.at).filter(|&at| markup.masked.contains(at));
    let unseen = unseen.nth(LONGEST_LABEL).filter(|_| orders::instructs(s));
    let unseen = unseen.map(|at| (Act::Instruct, at, Visibility::Masked));
    spoken.chain(typed).chain(unseen).collect()
}
