//! The time that the activity log covers, in the days of the person's time zone.

use baton_api::Error;
use jiff::civil::Date;
use jiff::fmt::strtime;
use jiff::fmt::temporal::DateTimeParser;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, Zoned};

use crate::kernel::{Failure, Result, clock};

const DEFAULT_SINCE: &str = "7d";

pub struct Period {
    pub since: Timestamp,
    zone: TimeZone,
}

impl Period {
    pub fn new(since: Option<&str>, zone: Option<&str>, now: Timestamp) -> Result<Self> {
        let unknown =
            |_| Error::invalid("`time_zone` is not known here.", "Give an offset such as +01:00.");
        let zone = zone.map(|zone| DateTimeParser::new().parse_time_zone(zone));
        let zone = zone.transpose().map_err(unknown)?.unwrap_or(TimeZone::UTC);
        let text = since.unwrap_or(DEFAULT_SINCE).trim();
        let since = match local_time(&text.to_lowercase(), &now.to_zoned(zone.clone())) {
            Some(since) => since.timestamp(),
            None => clock::parse("since", text).map_err(|Failure(error)| {
                Error::invalid(
                    error.cause,
                    "Give `yesterday`, `monday`, `2d`, or a date such as 2026-03-01.",
                )
            })?,
        };
        Ok(Self { since, zone })
    }

    pub fn day_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }
}

/// Reads the forms of `since` that depend on the present time or on the time zone.
fn local_time(text: &str, now: &Zoned) -> Option<Zoned> {
    let today = now.date();
    let weekday = ["%A", "%a"].iter().find_map(|form| strtime::parse(form, text).ok()?.weekday());
    let start = match (text, weekday) {
        ("today", _) => today.into(),
        ("yesterday", _) => today.yesterday().ok()?.into(),
        (_, Some(weekday)) => today.tomorrow().ok()?.nth_weekday(-1, weekday).ok()?.into(),
        _ => match text.parse::<Span>() {
            Ok(span) => return now.checked_sub(span.abs()).ok(),
            Err(_) if clock::date(text).is_some() => clock::date(text)?.into(),
            // A time that names its own zone is left to `clock::parse`.
            Err(_) => text.parse().ok().filter(|_| text.parse::<Timestamp>().is_err())?,
        },
    };
    now.time_zone().to_zoned(start).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn days_begin_at_the_persons_midnight() {
        let wednesday = "2026-03-04T09:00:00Z".parse().unwrap();
        for (since, start) in [
            ("today", "2026-03-03T22:00:00Z"),
            ("Yesterday", "2026-03-02T22:00:00Z"),
            ("monday", "2026-03-01T22:00:00Z"),
            ("wed", "2026-03-03T22:00:00Z"),
            ("2d", "2026-03-02T09:00:00Z"),
            ("1 week ago", "2026-02-25T09:00:00Z"),
            ("90m", "2026-03-04T07:30:00Z"),
            ("2026-03-01", "2026-02-28T22:00:00Z"),
            ("1 March 2026", "2026-02-28T22:00:00Z"),
            ("2026-03-01 14:00", "2026-03-01T12:00:00Z"),
            ("2026-03-01T14:00:00+05:00", "2026-03-01T09:00:00Z"),
            ("Sun Mar  1 14:00:00 UTC 2026", "2026-03-01T14:00:00Z"),
        ] {
            let period = Period::new(Some(since), Some("+02:00"), wednesday).unwrap();
            assert_eq!(period.since.to_string(), start, "{since}");
        }
    }
}
