//! Parses dates and times in the many formats that people and models write. A time without a zone is taken as UTC.

use itertools::Itertools;
use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::fmt::rfc2822;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

const DATES: &[&str] = &[
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y",
    "%d-%b-%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y",
];
const TIMES: &[&str] = &["%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M", "%H-%M-%S"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotATime {
    #[error("is not a date")]
    Unknown,
    #[error("could have either its day or its month first")]
    Ambiguous,
}

pub fn parse(text: &str) -> Result<Timestamp, NotATime> {
    let exact = (text.parse().ok())
        .or_else(|| in_utc(text.parse().ok()?))
        .or_else(|| Some(rfc2822::parse(text).ok()?.timestamp()));
    if let Some(time) = exact {
        return Ok(time);
    }
    let text = text.split([',', ' ']).filter(|word| !word.is_empty()).map(cardinal).join(" ");
    let readings = DATES.iter().filter_map(|format| {
        let (date, length) = BrokenDownTime::parse_prefix(format, &text).ok()?;
        let date = date.to_date().ok().filter(|date| date.year() >= 1970)?;
        let rest = text[length..].trim_start_matches([' ', 'T']).trim_start_matches("at ");
        let time = TIMES
            .iter()
            .find_map(|format| BrokenDownTime::parse_prefix(format, rest).ok()?.0.to_time().ok());
        in_utc(date.to_datetime(time.unwrap_or(Time::midnight())))
    });
    readings.unique().at_most_one().map_err(|_| NotATime::Ambiguous)?.ok_or(NotATime::Unknown)
}

/// Formats a time to the second, as it is written in state files.
pub fn format(time: Timestamp) -> String {
    format!("{time:.0}")
}

fn in_utc(time: DateTime) -> Option<Timestamp> {
    Offset::UTC.to_timestamp(time).ok()
}

/// Strips an ordinal suffix: `25th` becomes `25`.
fn cardinal(word: &str) -> &str {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix));
    number.filter(|number| number.parse::<u8>().is_ok()).unwrap_or(word)
}
