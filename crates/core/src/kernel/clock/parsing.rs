//! Parses the dates and times that callers pass as arguments.

use baton_api::Error;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;

use crate::kernel::Result;

/// The accepted date formats. In none of them can the day be confused with the month.
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
];

/// Parses a time with a UTC offset, or a plain date. A date means midnight UTC, so that every
/// device reads it the same way. `argument` is the name used in the error message.
pub fn parse(argument: &str, text: &str) -> Result<Timestamp> {
    let text = text.trim();
    let start_of = |date: Date| date.to_zoned(TimeZone::UTC).ok().map(|start| start.timestamp());
    if let Some(time) = text.parse().ok().or_else(|| date(text).and_then(start_of)) {
        return Ok(time);
    }
    let is_numeric_date = text
        .split(['/', '.', '-'])
        .map(|part| part.parse::<u16>().ok())
        .collect::<Option<Vec<_>>>();
    let fault = match (text.parse::<jiff::civil::DateTime>(), is_numeric_date) {
        (Ok(_), _) => "is ambiguous, since it has no time zone",
        (_, Some(parts)) if parts.len() == 3 && parts[0] <= 31 => {
            "is ambiguous, since day and month could be either way round"
        }
        _ => "is not a time",
    };
    let next_step = "Give a date such as 2026-03-01, or a time such as 2026-03-01T14:00:00Z.";
    Err(Error::invalid(format!("`{argument}` {fault}: `{text:.60}`."), next_step).into())
}

/// [`parse`] for an argument that may be left out.
pub fn parse_optional(argument: &str, text: Option<&str>) -> Result<Option<Timestamp>> {
    text.map(|text| parse(argument, text)).transpose()
}

pub fn date(text: &str) -> Option<Date> {
    let parse = |format: &&str| strtime::parse(format, text).and_then(|parts| parts.to_date()).ok();
    DATES.iter().filter_map(parse).find(|date| date.year() >= 1000)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_agree_and_doubtful_ones_are_refused_by_name() {
        for text in [
            "2026-03-01",
            " 2026/3/1",
            "1 March 2026",
            "mar 1, 2026",
            "2026-03-01T00:00Z",
            "2026-03-01 01:00:00+01:00",
        ] {
            assert_eq!(parse("as_of", text).unwrap().to_string(), "2026-03-01T00:00:00Z", "{text}");
        }
        for (text, fault) in [
            ("01/03/2026", "either way"),
            ("01-03-26", "either way"),
            ("2026-03-01T14:00", "no time zone"),
            ("soon", "not a time"),
            ("2026-02-30", "not a time"),
        ] {
            let cause = parse("as_of", text).unwrap_err().0.cause;
            assert!(cause.starts_with("`as_of`") && cause.contains(fault), "{cause}");
        }
    }
}
