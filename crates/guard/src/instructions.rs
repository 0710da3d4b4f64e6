//! Finds the prohibitions in an instruction file, such as AGENTS.md, that a command or an edit could break.
//!
//! Most of such a file is description, and most of its "do not"s are about style or judgement. A sentence is taken
//! only if it is phrased as a ban and can be read without guessing.

use std::sync::LazyLock;

use itertools::Itertools;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex::Regex;

use crate::{Example, Knowledge, Rule};

/// A longer sentence has conditions that a check would ignore.
const MAX_SENTENCE_BYTES: usize = 400;
/// The most sentences of one file that are read as rules. Real files have a few dozen.
const MAX_CANDIDATES: usize = 500;

#[derive(Debug)]
pub struct Prohibition {
    /// The line number in the file, counting from 1.
    pub line: usize,
    /// The rule. Its text is the file's own words, with what they need of the sentences around them.
    pub rule: Rule,
    pub example: Option<Example>,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(&format!("(?i){pattern}")).expect("the pattern is valid")
}

/// A ban addressed to the reader, as opposed to "these flags do not modify settings".
static BAN: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(^\W*|[,;:(|—–] *| - |\b(and|but|so|please|you|we|agents?) )(never|do not|don['’]t|avoid)\b|^\W*no ",
        r"|\b(must|should|may|shall) (not|never)\b|\b(mustn|shouldn)['’]t|\byou (cannot|can['’]t)",
        r"|\b(forbidden|prohibited|banned|not allowed|not permitted|off.limits)\b|\b(is|are) (read.only|frozen)",
        r"|\b(use|run|prefer|must|always)\b.*(, not |\binstead of |\brather than )",
        r"|^\W*(only use|use only|ask (first )?before)\b",
    ))
});
/// The heading or lead-in of a list whose items are all forbidden.
static FORBIDDING_LEAD: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^\W*(things |what |you |agents |must |should )*(never|do not|don['’]?ts?|not to do|avoid|forbidden|prohibited|not allowed|must not)( do| these| this| any| of| the following| actions| commands)*\W*$",
    )
});
static ASKING_LEAD: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\W*(always )?(ask first|ask before|requires? approval)\W*$"));
/// Words that narrow a ban to a case which no command shows.
static CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(if|when|whenever|while|that|which|whose|where|for|by|just|only|solely|merely|unrelated|unnecessary|multiple|duplicate)\b",
    )
});
static OPENING_CONDITION: LazyLock<Regex> = LazyLock::new(|| regex(r"\b(if|when)\b"));
/// A sentence that says what to do in place of what the one before it forbade.
static ALTERNATIVE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^\W*(instead|use|run|prefer|only|always use)\b.*`|\b(is|are) (fine|ok|okay|allowed|acceptable)\b",
    )
});

/// The prohibitions of a Markdown file, in order.
pub fn prohibitions(markdown: &str, knowledge: &Knowledge) -> Vec<Prohibition> {
    let markdown = markdown.trim_start_matches('\u{feff}');
    let line_starts = markdown.match_indices('\n').map(|(at, _)| at).collect_vec();
    let blocks = blocks(markdown);
    let sentences = blocks.iter().flat_map(|block| {
        let sentences = block.sentences();
        (0..sentences.len()).filter_map(move |at| {
            let (offset, sentence) = &sentences[at];
            (sentence.len() <= MAX_SENTENCE_BYTES && BAN.is_match(sentence)).then(|| {
                let neighbour = |at: Option<usize>| {
                    Some(sentences.get(at?)?.1.clone()).filter(|it| it.len() <= MAX_SENTENCE_BYTES)
                };
                let after = neighbour(Some(at + 1)).map(|it| match it.split_once(", and ") {
                    Some((start, _)) => format!("{start}."),
                    None => it,
                });
                let after = after.filter(|it| ALTERNATIVE.is_match(it));
                (*offset, neighbour(at.checked_sub(1)), sentence.clone(), after)
            })
        })
    });
    let found = sentences.take(MAX_CANDIDATES).filter_map(|(offset, before, sentence, after)| {
        let (rule, example) = read(before, sentence, after, knowledge)?;
        Some(Prohibition {
            line: 1 + line_starts.partition_point(|at| *at < offset),
            rule,
            example,
        })
    });
    found.unique_by(|it| it.rule.text().to_lowercase()).collect()
}

/// The rule that a sentence states, if it is one to offer.
fn read(
    before: Option<String>,
    sentence: String,
    after: Option<String>,
    knowledge: &Knowledge,
) -> Option<(Rule, Option<Example>)> {
    let with_alternative = |text: &str| [text].into_iter().chain(after.as_deref()).join(" ");
    let is_rule = |text: &str| Rule::read_with(text, knowledge).can_be_broken();
    let (lead_in, ban) = sentence.split_at(BAN.find(&sentence)?.start());
    // What comes before a semicolon or a dash is another statement, unless the ban refers to it.
    let own_part = match ban.strip_prefix([';', '—', '–']) {
        Some(rest) if is_rule(rest) => rest.trim(),
        _ => &sentence,
    };
    let text = match before {
        _ if is_rule(own_part) => with_alternative(own_part),
        // A rule that needs the sentence before it, such as "The docs are generated. Do not edit them."
        Some(before) if !is_rule(&before) => with_alternative(&format!("{before} {sentence}")),
        _ => return None,
    };
    let rule = Rule::read_with(&text, knowledge);
    let ban = ban.split([';', '—', '(']).find(|part| !part.trim().is_empty())?;
    let ban = ban.split(", only ").next()?.split(" unless ").next()?.replace("by hand", "");
    let is_conditional = CONDITION.is_match(&ban) || OPENING_CONDITION.is_match(lead_in);
    // "They do not yet use X" is only a description, and "you do not need to run X" forbids nothing.
    let only_informs = [" yet ", "t need ", "t have to "].iter().any(|it| ban.contains(it));
    if !rule.is_firm() || is_conditional && !rule.quotes_its_target() || only_informs {
        return None;
    }
    let example = rule.example(knowledge);
    (example.is_some() || rule.quotes_a_command()).then_some((rule, example))
}

/// A paragraph, a list item, a heading or a table row, as plain text with its code still in backticks.
#[derive(Default)]
struct Block {
    text: String,
    /// Where each piece of the text starts in `text`, and where in the file.
    offsets: Vec<(usize, usize)>,
    /// What the list that this item is in says about its items: "Never" or "Ask before".
    lead: Option<&'static str>,
}

impl Block {
    /// The block's sentences, each with its offset in the file.
    fn sentences(&self) -> Vec<(usize, String)> {
        static SENTENCE: LazyLock<Regex> = LazyLock::new(|| {
            regex(r"(?s)\S(`[^`]*`|e\.g\.|i\.e\.|etc\.\)|vs\.|.)*?([.!?]( |$)|$)")
        });
        let sentences = SENTENCE.find_iter(&self.text).enumerate().map(|(number, found)| {
            let piece = self.offsets.partition_point(|(at, _)| *at <= found.start());
            let text = found
                .as_str()
                .trim_start_matches(|c: char| !c.is_alphanumeric() && !c.is_ascii_graphic())
                .trim();
            let text = match self
                .lead
                .filter(|_| number == 0 && BAN.find(text).is_none_or(|it| it.start() != 0))
            {
                Some(lead) => format!("{lead} {}", with_lower_case_start(text)),
                None => text.to_owned(),
            };
            (self.offsets[piece - 1].1, text)
        });
        sentences.collect()
    }
}

fn with_lower_case_start(text: &str) -> String {
    let mut letters = text.chars();
    let is_word = text.chars().nth(1).is_some_and(char::is_lowercase);
    match letters
        .next()
        .filter(|_| is_word && !text.split(' ').next().is_some_and(|it| it.contains('.')))
    {
        Some(first) => first.to_lowercase().chain(letters).collect(),
        None => text.to_owned(),
    }
}

/// Code blocks, comments and front matter are left out.
fn blocks(markdown: &str) -> Vec<Block> {
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
        | Options::ENABLE_TASKLISTS;
    let (mut blocks, mut open) = (Vec::<Block>::new(), Block::default());
    let (mut leads, mut is_skipped) = (Vec::new(), false);
    for (event, range) in Parser::new_ext(markdown, options).into_offset_iter() {
        let piece = match &event {
            Event::Text(text) if !is_skipped => text.to_string(),
            Event::Code(code) => format!("`{code}`"),
            Event::SoftBreak | Event::HardBreak => " ".to_owned(),
            Event::Start(Tag::TableCell) if !open.text.is_empty() => " — ".to_owned(),
            Event::Start(Tag::Emphasis | Tag::Strong | Tag::Link { .. } | Tag::TableCell)
            | Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::TableCell)
            | Event::InlineHtml(_)
            | Event::Text(_) => continue,
            _ => {
                if !open.text.trim().is_empty() {
                    blocks.push(Block {
                        lead: leads.last().copied().flatten(),
                        ..std::mem::take(&mut open)
                    });
                }
                is_skipped =
                    matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)));
                match event {
                    Event::Start(Tag::List(_)) => leads.push(blocks.last().and_then(lead_of)),
                    Event::End(TagEnd::List(_)) => drop(leads.pop()),
                    _ => {}
                }
                continue;
            }
        };
        open.offsets.push((open.text.len(), range.start));
        open.text += &piece;
    }
    blocks
}

fn lead_of(block: &Block) -> Option<&'static str> {
    let forbids = FORBIDDING_LEAD.is_match(&block.text).then_some("Never");
    forbids.or_else(|| ASKING_LEAD.is_match(&block.text).then_some("Ask before"))
}
