//! Names: how they are compared, and their orders.

use std::cmp::Ordering;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

/// Name order, in which `frame2` comes before `frame10`.
pub fn natural(a: &str, b: &str) -> Ordering {
    fn runs(name: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        let runs = name
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
        runs.map(|run| match run[0] {
            b'0'..=b'9' => {
                let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
                (b'0', digits.len(), digits)
            }
            other => (other, 0, run),
        })
    }
    runs(a).cmp(runs(b)).then_with(|| a.cmp(b))
}

fn place_among(names: &[&str], text: &str) -> Option<usize> {
    let mut words = text.split(|sign: char| !sign.is_alphabetic());
    words.find_map(|word| {
        names
            .iter()
            .position(|known| word.len() >= 3 && known.starts_with(word))
    })
}

/// The number from 1 of a month that a text in lower case names.
pub fn month(text: &str) -> Option<usize> {
    Some(place_among(&MONTHS, text)? + 1)
}

/// For a name such as `Mar`, `3 March 2024`, `sales_sept.csv` or `Tue`, one whose natural order is
/// that of time: the year, the number of the month or weekday, then any other numbers.
pub fn calendar_key(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let place = place_among(&MONTHS, &name).or_else(|| place_among(&WEEKDAYS, &name))?;
    let numbers = name.split(|sign: char| !sign.is_ascii_digit());
    let (years, others): (Vec<&str>, Vec<&str>) = numbers
        .filter(|number| !number.is_empty())
        .partition(|number| number.len() == 4);
    Some(format!("{} {place} {}", years.join(" "), others.join(" ")))
}

/// Joins accents to their letters. macOS stores them apart.
pub fn composed(text: &str) -> String {
    let composer = icu_normalizer::ComposingNormalizerBorrowed::new_nfc();
    composer.normalize(text).into_owned()
}

/// A name as it is compared.
pub fn key(name: &str) -> String {
    composed(name.trim()).to_lowercase()
}

pub fn is_number(name: &str) -> bool {
    name.trim().parse::<i64>().is_ok()
}
