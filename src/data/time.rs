//! Dates and times as tables spell them. A time is that on its own clock, whatever zone follows it.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use crate::files::{calendar_key, month};

/// Seconds since 1970 are told from other numbers by lying between 1980 and 2096.
const EPOCHS: std::ops::Range<f64> = 3.2e8..4e9;

/// What a text means if the day comes first, and if the month does. Most spellings leave no choice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct When(pub [Option<DateTime>; 2]);

impl From<DateTime> for When {
    fn from(time: DateTime) -> Self {
        Self([Some(time); 2])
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
        let time = if time.is_empty() {
            Time::midnight()
        } else {
            clock(time)?
        };
        let readings =
            days(date.trim_end_matches(['t', ' ', ',']))?.map(|day| Some(day?.to_datetime(time)));
        (readings != [None; 2]).then_some(Self(readings))
    }
}

pub(super) fn since_1970(seconds: f64) -> Option<DateTime> {
    let instant = Timestamp::from_microsecond((seconds * 1e6).round() as i64).ok()?;
    Some(Offset::UTC.to_datetime(instant))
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
