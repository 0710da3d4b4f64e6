//! Parses the dates and times that callers pass as arguments.

use baton_api::Error;
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::tz::TimeZone;

use super::printed::{self, Printed};
use crate::kernel::Result;

/// The accepted date formats. In none of them can the day be confused with the month.
const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d %B %Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
    "%B %d, %Y",
    "%b %d, %Y",
    "%B %d %Y",
    "%b %d %Y",
];

/// Parses a time with a zone, a Unix time, or a plain date. A date means midnight UTC, so that every
/// device reads it the same way. `argument` is the name used in the error message.
pub fn parse(argument: &str, text: &str) -> Result<Timestamp> {
    let text = text.trim();
    let start_of = |date: Date| date.to_zoned(TimeZone::UTC).ok().map(|start| start.timestamp());
    if let Some(time) = text.parse().ok().or_else(|| date(text).and_then(start_of)) {
        return Ok(time);
    }
    let printed = Printed::read(text);
    if let Some(time) = printed::unix_time(text).or_else(|| printed.as_ref()?.instant()) {
        return Ok(time);
    }
    let first_word = text.split([' ', ',']).next().unwrap_or_default();
    let is_numeric_date = first_word
        .split(['/', '.', '-'])
        .map(|part| part.parse::<u16>().ok())
        .collect::<Option<Vec<_>>>();
    let fault = match (printed, is_numeric_date) {
        (Some(_), _) => "is ambiguous, since it has no time zone, or one with several meanings",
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
            "Sun Mar  1 00:00:00 UTC 2026",
            "Sun Mar  1 12:00:00 AM UTC 2026",
            "Sat 28 Feb 2026 04:00:00 PM PST",
            "Sun Mar  1 03:00:00 +03 2026",
            "Sun Mar 1 05:30:00 2026 +0530",
            "Sun, 01 Mar 2026 00:00:00 GMT",
            "Sun 2026-03-01 09:00:00 KST",
            "2026-02-28 19:00:00.000000000 -0500",
            "2026-03-01T01:00:00,000000000+01:00",
            "2026-03-01 08:00:00 +0800 CST m=+0.01",
            "Sun Mar 01 2026 01:00:00 GMT+0100 (Central European Standard Time)",
            "Sunday, March 1, 2026 1:00:00 AM +01:00",
            "[01/Mar/2026:00:00:00 +0000]",
            "1772323200",
            "@1772323200.0",
            "1772323200000",
            "1772323200 +0100",
        ] {
            assert_eq!(parse("as_of", text).unwrap().to_string(), "2026-03-01T00:00:00Z", "{text}");
        }
        for (text, fault) in [
            ("01/03/2026", "either way"),
            ("01-03-26", "either way"),
            ("2026-03-01T14:00", "no time zone"),
            ("Sun Mar  1 00:00:00 2026", "no time zone"),
            ("Sun Mar  1 00:00:00 IST 2026", "several meanings"),
            ("01/03/2026 14:00 UTC", "either way"),
            ("2026", "not a time"),
            ("soon", "not a time"),
            ("2026-02-30", "not a time"),
        ] {
            let cause = parse("as_of", text).unwrap_err().0.cause;
            assert!(cause.starts_with("`as_of`") && cause.contains(fault), "{cause}");
        }
    }
}
