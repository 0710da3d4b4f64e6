//! Estimates the token cost of each character from the characters just before it.
//!
//! Tokenizers split text into pieces (words, groups of three digits and runs of punctuation), then merge common
//! sequences. So starting a piece costs one token, and unusual sequences inside it cost more.

use super::familiar::{is_common_pair, is_single_token};

/// The cost of one whole token. Costs here are counted in hundredths of a token.
const TOKEN: usize = 100;

#[derive(Clone, Copy, Default, PartialEq)]
enum Class {
    #[default]
    Break,
    Space,
    Lower,
    Upper,
    Digit,
    Punctuation,
    Cyrillic,
    Other,
}

impl Class {
    fn of(character: char) -> Self {
        match character {
            '\n' => Self::Break,
            ' ' => Self::Space,
            'a'..='z' => Self::Lower,
            'A'..='Z' => Self::Upper,
            '0'..='9' => Self::Digit,
            'а'..='я' => Self::Cyrillic,
            _ if character.is_ascii_punctuation() => Self::Punctuation,
            _ => Self::Other,
        }
    }
}

/// A running estimate of a text's tokens. It never decreases, and a line's cost does not depend on the lines before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Meter {
    total: usize,
    last: char,
    class: Class,
    /// How many characters of `class` came in a row.
    run: usize,
    /// Whether the current line has accented letters, which suggests that its words are not English.
    accented: bool,
}

impl Meter {
    pub(super) fn tokens(self) -> usize {
        self.total.div_ceil(TOKEN)
    }

    pub(super) fn with(self, next: char) -> Self {
        let class = Class::of(next);
        Self {
            total: self.total + self.price(next, class),
            last: next,
            class,
            run: if class == self.class { self.run + 1 } else { 1 },
            accented: class != Class::Break
                && (self.accented || matches!(next, 'À'..='ɏ' | 'Ḁ'..='ỿ')),
        }
    }

    fn price(self, next: char, class: Class) -> usize {
        use Class::*;
        match (self.class, class) {
            (_, Other) => price_alone(next),
            (Space, Cyrillic) => 20,
            (Cyrillic, Cyrillic) => 55,
            // A space is part of the following word's token, and was already charged, so the word's first character is
            // free.
            (Space, Lower | Punctuation) => 0,
            (Space, Upper) => 15,
            (Space, Space) if self.run > 1 => 7,
            (Punctuation | Break, Break) => 40,
            // Few English words end in these vowels. The word is probably from another language, which takes more
            // tokens.
            (Lower, Space) if self.run > 3 && "aiou".contains(self.last) => 2 * TOKEN,
            (Digit, Digit) if !self.run.is_multiple_of(3) => 0,
            (Punctuation, Punctuation) => self.price_in_punctuation(next),
            (Punctuation, Lower) if self.run == 1 && "._'".contains(self.last) => 60,
            (Upper, Lower) if self.run > 1 => TOKEN,
            (Lower | Upper, Lower) => self.price_in_word(next),
            (Upper, Upper) => self.price_in_word(next).max(35),
            _ => TOKEN,
        }
    }

    fn price_in_word(self, next: char) -> usize {
        match self.run {
            _ if !is_common_pair(self.last, next) => 90,
            12.. => 50,
            2.. if self.accented => 35,
            4.. => 8,
            _ if self.class == Class::Upper => 5,
            _ => 1,
        }
    }

    fn price_in_punctuation(self, next: char) -> usize {
        match self.run {
            _ if next == self.last && "-=*#_./".contains(next) => 20,
            1 => 40,
            _ => 70,
        }
    }
}

/// The cost of a character that tokenizers do not merge with its neighbours: at worst, one token for each of its bytes.
fn price_alone(character: char) -> usize {
    match character {
        '…' | '–' | '—' | '‘' | '’' | '“' | '”' | '•' | '·' | '→' | '«' | '»' => {
            TOKEN
        }
        'à'..='ü' | 'А'..='Я' | 'ء'..='ي' => 120,
        _ if is_single_token(character) => 105,
        'ぁ'..='ヿ' | 'ऀ'..='ॿ' | 'ก'..='๛' => 2 * TOKEN,
        '一'..='鿿' => 250,
        '가'..='힣' => 270,
        '🌀'..='🫿' => 3 * TOKEN,
        _ => character.len_utf8() * TOKEN,
    }
}
