//! Dates and times as tables spell them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use crate::files::{calendar_key, month};

/// Seconds since 1970 are told from other numbers by lying between 1980 and 2096.
const EPOCHS: std::ops::Range<f64> = 3.2e8..4e9;

/// What a text means if the day comes first, and if the month does. Most spellings leave no choice.
/// Both are on the writer's clock, whose offset follows if the text gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct When(pub [Option<DateTime>; 2], pub Option<Offset>);

impl From<DateTime> for When {
    fn from(time: DateTime) -> Self {
        Self([Some(time); 2], None)
    }
}

impl When {
    /// In a column of times, where a bare number is one too.
    pub fn read(text: &str) -> Option<Self> {
        let Ok(number) = text.parse::<f64>() else {
            return Self::spelt(text);
        };
        let packed = Date::strptime("%Y%m%d", text)
            .ok()
            .filter(|date| text.len() == 8 && (1980..2100).contains(&date.year()));
        let seconds = [1.0, 1e3, 1e6, 1e9]
            .map(|unit| number / unit)
            .into_iter()
            .find(|seconds| EPOCHS.contains(seconds));
        packed
            .map(DateTime::from)
            .or_else(|| since_1970(seconds?))
            .map(Self::from)
    }

    /// As in `2026-03-01T10:00Z`, `01.03.2026`, `3/1/26 4:05 PM` or `1 Mar 2026`.
    pub fn spelt(text: &str) -> Option<Self> {
        if !(6..=48).contains(&text.len()) {
            return None;
        }
        let text = text.to_lowercase();
        let hour = text.find(':').map(|colon| {
            text[..colon]
                .trim_end_matches(|sign: char| sign.is_ascii_digit())
                .len()
        });
        let (date, time) = text.split_at(hour.unwrap_or(text.len()));
        let offset = offset(time);
        let time = if time.is_empty() {
            Time::midnight()
        } else {
            clock(time)?
        };
        let readings =
            days(date.trim_end_matches(['t', ' ', ',']))?.map(|day| Some(day?.to_datetime(time)));
        (readings != [None; 2]).then_some(Self(readings, offset))
    }
}

pub(super) fn since_1970(seconds: f64) -> Option<DateTime> {
    let instant = Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok()?;
    Some(Offset::UTC.to_datetime(instant))
}

/// As in `10:00z`, `10:00 utc`, `10:00+09:00` or `10:00 -0500`.
fn offset(time: &str) -> Option<Offset> {
    let Some(sign) = time.find(['+', '-']) else {
        let universal = ["z", "utc", "gmt"].iter().any(|zone| time.ends_with(zone));
        return universal.then_some(Offset::UTC);
    };
    let mut rest = time[sign + 1..].split(|sign: char| !sign.is_ascii_digit() && sign != ':');
    let digits = rest.next()?.replace(':', "");
    let number = digits.parse::<i32>().ok().filter(|_| digits.len() <= 4)?;
    let minutes = match digits.len() {
        ..=2 => 60 * number,
        _ => number / 100 * 60 + number % 100,
    };
    Offset::from_seconds(
        if time[sign..].starts_with('-') {
            -60
        } else {
            60
        } * minutes,
    )
    .ok()
}

/// Puts times in the order in which they happened. Those of several zones become UTC, while those of
/// one keep its clock, summer time included.
pub fn in_order<T: Ord>(times: Vec<(DateTime, Option<Offset>, T)>) -> Vec<(DateTime, T)> {
    let offsets = Vec::from_iter(times.iter().filter_map(|(_, offset, _)| *offset));
    let span = offsets.iter().min().zip(offsets.iter().max());
    let zones = span.is_some_and(|(least, most)| most.seconds() - least.seconds() > 3_600);
    let timed = times.into_iter().map(|(clock, offset, item)| {
        let offset = offset.or(offsets.first().copied()).unwrap_or(Offset::UTC);
        let universal = clock.saturating_sub(offset.duration_since(Offset::UTC));
        (universal, item, if zones { universal } else { clock })
    });
    let mut timed = Vec::from_iter(timed);
    timed.sort();
    Vec::from_iter(timed.into_iter().map(|(_, item, time)| (time, item)))
}

fn clock(text: &str) -> Option<Time> {
    let digits = text
        .split(|sign: char| !sign.is_ascii_digit() && !":.".contains(sign))
        .next()?;
    let mut parts = digits.split(':');
    let [hour, minute] = [parts.next()?, parts.next()?].map(str::parse::<i8>);
    let (hour, second) = (
        hour.ok()?,
        parts.next().map_or(Ok(0.0), str::parse::<f64>).ok()?,
    );
    let hour = match text[digits.len()..].trim_start().get(..2) {
        Some("am") => hour % 12,
        Some("pm") => hour % 12 + 12,
        _ => hour,
    };
    Time::new(
        hour,
        minute.ok()?,
        second as i8,
        (second.fract() * 1e9) as i32,
    )
    .ok()
}

fn days(text: &str) -> Option<[Option<Date>; 2]> {
    let day = |year: &str, month: usize, day: &str| {
        let century = [None, None, Some(2000), None, Some(0)]
            .get(year.len())
            .copied()??;
        let day = day.parse().ok().filter(|_| day.len() <= 2)?;
        Date::new(
            year.parse::<i16>().ok()? + century,
            month.try_into().ok()?,
            day,
        )
        .ok()
    };
    let numbers: Vec<&str> = text
        .split(|sign: char| !sign.is_ascii_digit())
        .filter(|part| !part.is_empty())
        .collect();
    let mut words = text.split(|sign: char| !sign.is_alphabetic());
    let worded = words
        .all(|word| ["", "st", "nd", "rd", "th"].contains(&word) || calendar_key(word).is_some());
    let bare = text
        .chars()
        .all(|sign| sign.is_ascii_digit() || "-/.".contains(sign));
    let number = |text: &str| text.parse().ok().filter(|_| text.len() <= 2);
    Some(match numbers[..] {
        [first, second] if worded && first.len() == 4 => [day(first, month(text)?, second); 2],
        [first, second] if worded => [day(second, month(text)?, first); 2],
        [year, second, third] if bare && year.len() == 4 => [day(year, number(second)?, third); 2],
        [first, second, year] if bare && text.contains('.') => {
            [day(year, number(second)?, first); 2]
        }
        [first, second, year] if bare => [
            day(year, number(second)?, first),
            day(year, number(first)?, second),
        ],
        _ => return None,
    })
}
