//! Finds a word under the particles that its language attaches to it, as Korean attaches `는` to `배포`.
//!
//! Without a dictionary, a particle cannot be told from a word's own first or last letters. So a word is indexed as
//! written and also under each piece that might be the bare word, and the ranking prefers the texts that share most.

use itertools::Itertools;

/// Korean particles, the copula, and the commonest forms of the verbs that turn a noun into a verb.
const KOREAN_ENDINGS: &str = "은 는 이 가 을 를 의 에 와 과 도 만 로 으로 에서 에게 한테 께 부터 까지 보다 처럼 마다 랑 이랑 \
    이나 에는 에도 에서는 에서도 로는 으로는 로서 으로서 와는 과는 들은 들이 들을 들의 이다 이고 이며 입니다 인가요 예요 이에요 \
    하다 한다 했다 하고 하는 하면 하기 하지 해서 해야 해요 했어요 해줘 하세요 해주세요 합니다 했습니다 된다 됐다 되는 됩니다 \
    되었습니다 습니다";

/// The conjunctions, prepositions and articles that Arabic writes as the start of the next word.
const ARABIC_PREFIXES: &str = "و ف ب ك ل ال لل وال فال بال كال ولل وب ول وبال";
/// Each of these Hebrew letters can be a prefix, and up to three of them can be stacked.
const HEBREW_PREFIXES: [char; 7] = ['ו', 'ה', 'ב', 'כ', 'ל', 'מ', 'ש'];

/// The fewest characters that must be left of a word when a prefix or an Indic suffix is taken off.
const SHORTEST_AFTER_PREFIX: usize = 3;
const SHORTEST_BEFORE_SUFFIX: usize = 4;
const LONGEST_SUFFIX: usize = 7;

pub fn is_hangul(c: char) -> bool {
    matches!(c, '가'..='힣')
}

/// Whether a character is in one of the scripts of India and Sri Lanka, from Devanagari to Sinhala.
pub fn is_indic(c: char) -> bool {
    matches!(c, '\u{900}'..='\u{DFF}')
}

pub fn is_korean_ending(word: &str) -> bool {
    word.starts_with(is_hangul) && KOREAN_ENDINGS.split(' ').contains(&word)
}

/// A Korean word without its longest ending.
pub fn korean_stem(word: &str) -> &str {
    let stems = KOREAN_ENDINGS.split(' ').filter_map(|ending| word.strip_suffix(ending));
    stems.filter(|stem| !stem.is_empty()).min_by_key(|stem| stem.len()).unwrap_or(word)
}

/// The pieces of `word` that may be a word in their own right. There are none in most scripts.
pub fn pieces(word: &str) -> Vec<&str> {
    let starts = || word.char_indices().map(|(at, _)| at);
    let is_long_enough = |rest: &&str| rest.chars().nth(SHORTEST_AFTER_PREFIX - 1).is_some();
    match word.chars().next() {
        // Korean also joins nouns into compounds, and most of its nouns have two syllables.
        Some(first) if is_hangul(first) => starts()
            .chain([word.len()])
            .tuple_windows()
            .map(|(from, _, to)| &word[from..to])
            .collect(),
        Some('\u{600}'..='\u{6FF}') => {
            let rests = ARABIC_PREFIXES.split(' ').filter_map(|prefix| word.strip_prefix(prefix));
            rests.filter(is_long_enough).collect()
        }
        Some('א'..='ת') => {
            std::iter::successors(Some(word), |it| it.strip_prefix(HEBREW_PREFIXES))
                .skip(1)
                .take(3)
                .filter(is_long_enough)
                .collect()
        }
        Some(first) if is_indic(first) => {
            let ends = starts().skip(SHORTEST_BEFORE_SUFFIX).tail(LONGEST_SUFFIX);
            ends.map(|end| &word[..end]).collect()
        }
        _ => Vec::new(),
    }
}
