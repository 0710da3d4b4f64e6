//! Reads a time as `date`, `git log`, `stat`, `journalctl`, web servers and programming languages
//! print it. They all print a date, a time of day and a zone, and differ mostly in the order.

use std::sync::LazyLock;

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime;
use jiff::tz::Offset;
use regex::Regex;

use super::parsing::date;

/// The zone abbreviations that have one meaning, with their hours from UTC. `CST`, `IST` and `BST`
/// each name several zones, so they are missing.
#[rustfmt::skip]
const ZONES: &[(&str, i8)] = &[
    ("Z", 0), ("UT", 0), ("UTC", 0), ("GMT", 0), ("WET", 0), ("WEST", 1), ("CET", 1), ("CEST", 2),
    ("EET", 2), ("EEST", 3), ("SAST", 2), ("MSK", 3), ("HKT", 8), ("JST", 9), ("KST", 9),
    ("AWST", 8), ("AEST", 10), ("AEDT", 11), ("NZST", 12), ("NZDT", 13), ("HST", -10),
    ("PST", -8), ("PDT", -7), ("MST", -7), ("MDT", -6), ("CDT", -5), ("EST", -5), ("EDT", -4),
];

static TIME_OF_DAY: LazyLock<Regex> = LazyLock::new(|| {
    let pattern =
        r"(?:^|[\sT:])([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?)(?:\s*([AP]M)\b)?";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct Printed {
    local: DateTime,
    /// `None` if no zone was printed, or only an abbreviation that has several meanings.
    offset: Option<Offset>,
}

impl Printed {
    pub fn read(text: &str) -> Option<Self> {
        // JavaScript adds the zone's full name in brackets, and Go adds a monotonic clock reading.
        let text = text.split(" (").next()?.split(" m=").next()?.to_uppercase();
        let found = TIME_OF_DAY.captures(&text)?;
        let time = time_of_day(&found[1], found.get(2).map(|half| half.as_str()))?;
        let (before, after) = (&text[..found.get(0)?.start()], &text[found.get(0)?.end()..]);

        let is_zone = |word: &&str| !word.starts_with(|c: char| c.is_ascii_digit());
        let (zones, year): (Vec<_>, Vec<_>) = words(after).partition(is_zone);
        let day = words(before).filter(|word| !is_weekday(word) && *word != "AT").chain(year);
        let day = date(&day.collect_vec().join(" "))?;
        Some(Self { local: day.to_datetime(time), offset: zones.first().copied().and_then(offset) })
    }

    pub fn instant(&self) -> Option<Timestamp> {
        self.offset?.to_timestamp(self.local).ok()
    }
}

/// Reads seconds or milliseconds since 1970. Without a leading `@`, the number must be as long as
/// today's are, so that a year or a date without dashes is not taken for one.
pub fn unix_time(text: &str) -> Option<Timestamp> {
    // Git's raw format adds the author's zone, which does not change the instant.
    let number = text.split_once(' ').filter(|(_, zone)| offset(zone).is_some());
    let number = number.map_or(text, |(number, _)| number);
    let (marked, whole) = (number.strip_prefix('@'), number.split('.').next()?);
    let since = |unit| format!("{}{unit}", marked.unwrap_or(number)).parse().ok();
    let elapsed = match (marked, whole.len()) {
        (Some(_), _) | (None, 10) => since("s"),
        (None, 13) => since("ms"),
        _ => None,
    };
    let is_number = marked.unwrap_or(number).chars().all(|c| c.is_ascii_digit() || c == '.');
    Timestamp::from_duration(elapsed.filter(|_| is_number)?).ok()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ",[]".contains(c)).filter(|word| !word.is_empty())
}

fn is_weekday(word: &str) -> bool {
    ["%a", "%A"].iter().any(|format| strtime::parse(format, word).is_ok())
}

fn time_of_day(digits: &str, half: Option<&str>) -> Option<Time> {
    let (hour, rest) = digits.split_once(':')?;
    let hour = match (hour.parse::<u8>().ok()?, half) {
        (hour, None) => hour,
        (hour @ 1..=12, Some(half)) => hour % 12 + if half == "PM" { 12 } else { 0 },
        _ => return None,
    };
    format!("{hour:02}:{rest}").parse().ok()
}

fn offset(zone: &str) -> Option<Offset> {
    if let Some((_, hours)) = ZONES.iter().find(|(name, _)| *name == zone) {
        return Offset::from_hours(*hours).ok();
    }
    let digits = zone.trim_start_matches("GMT").trim_start_matches("UTC");
    ["%z", "%:z", "%:::z"].iter().find_map(|format| strtime::parse(format, digits).ok()?.offset())
}
