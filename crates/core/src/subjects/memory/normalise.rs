//! Normalises keys and values, to tell when two spellings are the same key and when two values
//! agree.

use baton_log::Id;

use crate::kernel::clock;

/// Words for a state, in groups that mean the same, with whether the state is a positive one. Two
/// states can be equally positive and still differ, as `active` and `completed` do.
const STATES: &[(bool, &[&str])] = &[
    (true, &["true", "yes", "y", "on", "enabled", "enable", "active"]),
    (true, &["complete", "completed"]),
    (true, &["passed", "pass"]),
    (true, &["approved", "approve"]),
    (true, &["present"]),
    (false, &["false", "no", "n", "off", "disabled", "disable", "inactive"]),
    (false, &["blocked"]),
    (false, &["failed", "fail"]),
    (false, &["rejected", "reject"]),
    (false, &["absent"]),
];

/// A hash of the normalised entity and key, equal for `db_port`, `dbPort` and `DB port`. It is
/// derived from private text, so it is stored only in views and never in an entry's header, which
/// cannot be erased.
pub fn slot(entity: &str, key: &str) -> Id {
    let fold = |name: &str| {
        name.to_lowercase().replace(|c: char| c.is_whitespace() || "_-.".contains(c), "")
    };
    Id::derive("slot", &[fold(entity).as_bytes(), fold(key).as_bytes()])
}

#[derive(Debug, PartialEq)]
pub enum Meaning {
    State {
        is_positive: bool,
        name: &'static str,
    },
    Date(jiff::civil::Date),
    /// Any other value, in lower case, without spaces, and with numbers and version numbers
    /// normalised.
    Words(String),
}

impl Meaning {
    pub fn of(value: &str) -> Self {
        let lowered = value.to_lowercase();
        let bare = lowered
            .trim_matches(|c: char| c.is_whitespace() || "\"'`!*()[]".contains(c))
            .trim_end_matches(['.', ',', ';']);
        if let Some(&(is_positive, words)) = STATES.iter().find(|(_, words)| words.contains(&bare))
        {
            return Self::State { is_positive, name: words[0] };
        }
        clock::date(bare).map_or_else(
            || Self::Words(bare.split_whitespace().map(plain_number).collect()),
            Self::Date,
        )
    }
}

/// Normalises a number: `v2.0.0`, `2.0` and `2` become equal, as do `1,000` and `1000`. `3.10` and
/// `3.1` stay different, because they are different versions.
fn plain_number(word: &str) -> String {
    let digits = word.strip_prefix('v').unwrap_or(word);
    if !digits.starts_with(|c: char| c.is_ascii_digit())
        || !digits.chars().all(|c| c.is_ascii_digit() || ".,_".contains(c))
    {
        return word.to_owned();
    }
    let whole = digits.split('.').next().unwrap_or_default();
    let is_grouped = whole.split([',', '_']).skip(1).all(|group| group.len() == 3);
    let mut number = if is_grouped { digits.replace([',', '_'], "") } else { digits.to_owned() };
    while let Some((rest, _)) =
        number.rsplit_once('.').filter(|(_, last)| last.bytes().all(|digit| digit == b'0'))
    {
        number.truncate(rest.len());
    }
    number
}

pub fn agree(one: &str, other: &str) -> bool {
    one == other || Meaning::of(one) == Meaning::of(other)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_agree_by_meaning() {
        for (a, b) in [
            ("yes", "True."),
            ("off", "Disabled"),
            ("3", "3.0"),
            ("v1.2.0", "1.2"),
            ("1,000", "1000"),
            ("5 MB", "5mb"),
            ("2026-03-01", "1 March 2026"),
        ] {
            assert!(agree(a, b), "{a} and {b}");
        }
        for (a, b) in [
            ("yes", "no"),
            ("active", "completed"),
            ("blocked", "failed"),
            ("3", "7"),
            ("3.1", "3.10"),
            ("-1", "1"),
            ("1,5", "15"),
            ("10", "1"),
            ("2026-03-01", "2026-01-03"),
            ("redis", "postgres"),
        ] {
            assert!(!agree(a, b), "{a} and {b}");
        }
        assert_eq!(slot("API", "db_port"), slot("api", "dbPort"));
        assert_ne!(slot("lang", "c++"), slot("lang", "c#"));
    }
}
