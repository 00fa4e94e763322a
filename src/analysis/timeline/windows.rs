//! A set of samples cut into windows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::order::{Stamp, across_classes, by_calendar, has_class_folders};
use crate::data::{Dataset, calendar_key};
use crate::profile::{Losses, Observer};
use crate::report::Skipped;
use crate::{Error, Result};

const WINDOW: usize = 20;
/// A long stream gets larger windows by default, so that it has no more than this many.
const USUAL_WINDOWS: usize = 100;
const MAX_WINDOWS: usize = 10_000;

/// What puts the samples in order and into windows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum By {
    /// Equal windows in name order
    #[default]
    Name,
    /// In order of the capture date in each photo's EXIF data
    Date,
    /// A window for each subfolder, zip, array or table
    Folder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[cfg_attr(not(target_arch = "wasm32"), derive(clap::Args))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TimelineOptions {
    /// What puts the samples in order and into windows
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, default_value = "name"))]
    pub by: By,
    /// Samples in each window [default: 20, or as many as make 100 windows]
    #[cfg_attr(not(target_arch = "wasm32"), arg(long, value_name = "N"))]
    pub window: Option<usize>,
    /// A window for each such period of the capture dates
    #[cfg_attr(not(target_arch = "wasm32"), arg(long))]
    pub period: Option<Period>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct WindowPlan {
    pub name: String,
    /// Rising.
    pub positions: Vec<usize>,
}

/// What a timeline observes: each window into a profile of its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct TimelinePlan {
    pub windows: Vec<WindowPlan>,
    /// What is in no window.
    pub skipped: Vec<Skipped>,
    /// The files among them that held samples.
    pub losses: Losses,
    /// False where the windows are random draws, since nothing gives an order.
    pub in_time: bool,
    pub notes: Vec<String>,
}

const BY_FILE: &str =
    "The folders are classes, so the windows follow the files' names across them.";
const NO_ORDER: &str = "The folders are classes, and the names give no order in time. Each window \
    is a random draw. To follow time, cut by date, or put a folder for each period above the classes.";

impl TimelinePlan {
    pub fn new(
        data: &Dataset,
        observer: &Observer,
        options: &TimelineOptions,
        seed: u32,
    ) -> Result<Self> {
        if options.window == Some(0) {
            return Err(Error::new("window", "0 is out of range", "Give 1 or more"));
        }
        let mut skipped: Vec<Skipped> = data.skipped().iter().map(Skipped::from).collect();
        let size = (options.window).unwrap_or(WINDOW.max(data.len().div_ceil(USUAL_WINDOWS)));
        let names = || {
            let mut names: Vec<Stamp> = (0..data.len()).map(|at| (at, data.name(at))).collect();
            by_calendar(&mut names);
            names
        };
        let (mut notes, mut in_time, mut losses) = (data.notes().to_vec(), true, Losses::default());
        data.skipped().iter().for_each(|error| losses.add(error));
        let windows = match (options.by, options.period) {
            (By::Folder, _) => folders(&names(), || has_class_folders(data, observer))?,
            (_, Some(period)) => calendar(&dates(data, &mut skipped)?, period),
            (By::Date, None) => equal(&dates(data, &mut skipped)?, size),
            (By::Name, None) => {
                let mut stamps = names();
                if has_class_folders(data, observer) {
                    in_time = across_classes(&mut stamps, seed);
                    notes.push(if in_time { BY_FILE } else { NO_ORDER }.into());
                }
                let root = root(&stamps);
                let mut windows = equal(&stamps, size);
                // The rows of a lone array keep its name.
                for window in windows
                    .iter_mut()
                    .filter(|it| it.name[..root].ends_with('/'))
                {
                    window.name.drain(..root);
                }
                windows
            }
        };
        if windows.len() > MAX_WINDOWS {
            let cause = format!(
                "{} windows go past the limit of {MAX_WINDOWS}",
                windows.len()
            );
            return Err(Error::new("the stream", cause, "Give larger windows"));
        }
        Ok(Self {
            windows,
            skipped,
            losses,
            in_time,
            notes,
        })
    }
}

fn window(name: &str, stamps: &[Stamp]) -> WindowPlan {
    let mut positions: Vec<usize> = stamps.iter().map(|it| it.0).collect();
    positions.sort_unstable();
    WindowPlan {
        name: name.into(),
        positions,
    }
}

/// A rest of less than half a window joins the last one.
fn equal(stamps: &[Stamp], size: usize) -> Vec<WindowPlan> {
    let size = size.min(stamps.len());
    let count = (stamps.len() + size / 2) / size;
    let windows = (0..count).map(|i| {
        let end = if i + 1 == count {
            stamps.len()
        } else {
            (i + 1) * size
        };
        window(&stamps[i * size].1, &stamps[i * size..end])
    });
    windows.collect()
}

/// What ends a folder or a zip in a name, or an array or a table.
const ENDS: [char; 2] = ['/', '['];

/// The length of the folders that all names start with.
fn root(names: &[Stamp]) -> usize {
    let first = &names[0].1;
    let ends = first.rmatch_indices(ENDS).map(|(at, _)| at + 1);
    let mut shared = ends.filter(|&end| names.iter().all(|it| it.1.starts_with(&first[..end])));
    shared.next().unwrap_or_default()
}

/// By the first folder in which the names differ, so that folders of classes may lie below it.
/// In a tree of years, months and days, by the day.
fn folders(names: &[Stamp], has_classes: impl Fn() -> bool) -> Result<Vec<WindowPlan>> {
    let root = root(names);
    let dated = names
        .iter()
        .all(|(_, name)| date_folders(name, false).is_some_and(|date| date.end > root));
    let classes = dated && has_classes();
    let folder = |(_, name): &Stamp| {
        if let Some(date) = date_folders(name, classes).filter(|date| dated && date.end > root) {
            return Some(name[date].to_owned());
        }
        let rest = &name[root..];
        let row = rest.rfind('[').filter(|_| rest.ends_with(']'));
        rest.find('/').or(row).map(|end| rest[..end].to_owned())
    };
    let remedy = "Put each window's samples in a folder of their own, or cut by name or date";
    if let Some((_, loose)) = names.iter().find(|it| folder(it).is_none()) {
        return Err(Error::new(loose, "lies in no subfolder", remedy));
    }
    let runs = names.chunk_by(|a, b| folder(a) == folder(b));
    Ok(runs
        .map(|run| window(&folder(&run[0]).unwrap_or_default(), run))
        .collect())
}

/// Where a name has folders such as `2024/05/17` or `2024/May`. The last one may be a class.
fn date_folders(name: &str, classes: bool) -> Option<Range<usize>> {
    let mut folders: Vec<&str> = name.split('/').collect();
    folders.truncate(folders.len().saturating_sub(1 + usize::from(classes)));
    let within =
        |folder: &str, range: Range<u32>| folder.parse().is_ok_and(|it| range.contains(&it));
    let is_month = |folder: &str| within(folder, 1..13) || calendar_key(folder).is_some();
    let year =
        (folders.windows(2)).rposition(|pair| within(pair[0], 1900..2200) && is_month(pair[1]))?;
    let day = folders
        .get(year + 2)
        .is_some_and(|folder| within(folder, 1..32));
    let length = |folders: &[&str]| folders.iter().map(|folder| folder.len() + 1).sum::<usize>();
    Some(length(&folders[..year])..length(&folders[..year + 2 + usize::from(day)]) - 1)
}

/// In order of time, as `2024-05-17 09:30:00`.
fn dates(data: &Dataset, skipped: &mut Vec<Skipped>) -> Result<Vec<Stamp>> {
    let remedy = "Give photos as the camera saved them, or cut by name or folder";
    let (mut reader, mut stamps) = (data.reader(), Vec::new());
    for position in 0..data.len() {
        let date = reader.read(position).and_then(|raw| {
            let undated = || Error::new(&raw.name, "has no capture date", remedy);
            raw.captured().ok_or_else(undated)
        });
        match date {
            Ok(date) => stamps.push((position, date.replace('T', " "))),
            Err(error) => skipped.push((&error).into()),
        }
    }
    if stamps.is_empty() {
        return Err(Error::new(
            "the stream",
            "no sample has a capture date",
            remedy,
        ));
    }
    stamps.sort_by(|a, b| a.1.cmp(&b.1));
    Ok(stamps)
}

fn calendar(dates: &[Stamp], period: Period) -> Vec<WindowPlan> {
    let name = |(_, date): &Stamp| match period {
        Period::Hour => format!("{}:00", &date[..13]),
        Period::Day => date[..10].into(),
        Period::Week => format!("week with {}", &date[..10]),
        Period::Month => date[..7].into(),
    };
    let runs = dates.chunk_by(|a, b| match period {
        Period::Week => week(&a.1) == week(&b.1),
        _ => name(a) == name(b),
    });
    runs.map(|run| window(&name(&run[0]), run)).collect()
}

/// Counts weeks that start on a Monday.
fn week(date: &str) -> i64 {
    let [year, month, day] = [0..4, 5..7, 8..10].map(|at| date[at].parse::<i64>().unwrap_or(1));
    // In a year that starts in March, the leap day comes last.
    let (year, month) = (year - i64::from(month < 3), (month + 9) % 12);
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    (days + 1).div_euclid(7)
}
