//! A set of samples cut into windows.

mod order;

use std::ops::Range;

use jiff::civil::DateTime;
use serde::{Deserialize, Serialize};

use crate::analysis::{TimelinePlan, WindowPlan};
use crate::data::{Dataset, When, captured, in_order};
use crate::error::Skipped;
use crate::files::{Kind, calendar_key};
use crate::observe::Observer;
use crate::profile::Losses;
use crate::{Error, Result};
use order::{Stamp, across_classes, by_calendar, has_class_folders};

const WINDOW: usize = 20;
/// A long stream gets larger windows by default, so that it has no more than this many.
const USUAL_WINDOWS: usize = 100;
const MAX_WINDOWS: usize = 10_000;

/// What puts the samples in order and into windows.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum By {
    /// Equal windows in name order
    Name,
    /// In order of the times in a table or a sidecar, or else of each photo's capture date
    Date,
    /// A window for each subfolder, zip, array or table
    Folder,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Hour,
    Day,
    Week,
    Month,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct TimelineOptions {
    /// What puts the samples in order and into windows. By default, a column of times, or else their names
    pub by: Option<By>,
    /// Samples in each window. By default 20, or as many as make 100 windows
    pub window: Option<usize>,
    /// A window for each such period of the dates
    pub period: Option<Period>,
}

const BY_FILE: &str =
    "The folders are classes, so the windows follow the files' names across them.";
const NO_ORDER: &str = "The folders are classes, and the names give no order in time. Each window \
    is a random draw. To follow time, cut by date, or put a folder for each period above the classes.";

pub fn cut(
    data: &Dataset,
    observer: &Observer,
    options: &TimelineOptions,
    seed: u32,
) -> Result<TimelinePlan> {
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
    let dated = match (options.by, options.period) {
        (Some(By::Folder), _) => None,
        (Some(By::Date), _) | (_, Some(_)) => Some(dates(data)?),
        (None, None) if data.is_timed() => dates(data)
            .inspect_err(|error| {
                notes.push(format!(
                    "The windows follow the rows, and not their times: {error}"
                ))
            })
            .ok(),
        _ => None,
    };
    let dated = dated.map(|(dates, undated)| {
        skipped.extend(undated);
        dates
    });
    let windows = match (dated, options.period) {
        (Some(dates), Some(period)) => calendar(&dates, period),
        // Named by both ends, since a window may only start on a clean day.
        (Some(dates), None) => equal(&stamped(&dates, "%F %T"), size, |first, last| {
            format!("{first} to {last}")
        }),
        _ if options.by == Some(By::Folder) => {
            folders(&names(), || has_class_folders(data, observer))?
        }
        _ => {
            let mut stamps = names();
            if has_class_folders(data, observer) {
                in_time = across_classes(&mut stamps, seed);
                notes.push(if in_time { BY_FILE } else { NO_ORDER }.into());
            }
            let root = root(&stamps);
            let mut windows = equal(&stamps, size, |first, _| first.into());
            // The rows of a lone array keep its name.
            for window in windows
                .iter_mut()
                .filter(|window| window.name[..root].ends_with('/'))
            {
                window.name =
                    moment(&window.name, root).unwrap_or_else(|| window.name[root..].into());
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
    Ok(TimelinePlan {
        windows,
        skipped,
        losses,
        in_time,
        notes,
    })
}

/// For a frame such as `clip.mp4/01:05.2.jpg`, the minute and second. The video is named too, unless
/// that lies within the `root` of all names.
fn moment(name: &str, root: usize) -> Option<String> {
    let (video, frame) = name
        .rsplit_once('/')
        .filter(|(video, _)| Kind::named(video) == Kind::Video)?;
    let (minute, second) = frame.split_once('.')?.0.split_once(':')?;
    let time = format!("{}:{second}", minute.parse::<u32>().ok()?);
    Some(
        video
            .get(root..)
            .map_or(time.clone(), |video| format!("{time} in {video}")),
    )
}

fn window(name: &str, stamps: &[Stamp]) -> WindowPlan {
    let mut positions: Vec<usize> = stamps.iter().map(|stamp| stamp.0).collect();
    positions.sort_unstable();
    WindowPlan {
        name: name.into(),
        positions,
    }
}

/// A rest of less than half a window joins the last one.
fn equal(stamps: &[Stamp], size: usize, name: fn(&str, &str) -> String) -> Vec<WindowPlan> {
    let size = size.min(stamps.len());
    let count = (stamps.len() + size / 2) / size;
    let windows = (0..count).map(|i| {
        let end = if i + 1 == count {
            stamps.len()
        } else {
            (i + 1) * size
        };
        window(
            &name(&stamps[i * size].1, &stamps[end - 1].1),
            &stamps[i * size..end],
        )
    });
    windows.collect()
}

/// What ends a folder or a zip in a name, or an array or a table.
const ENDS: [char; 2] = ['/', '['];

/// The length of the folders that all names start with.
fn root(names: &[Stamp]) -> usize {
    let first = &names[0].1;
    let ends = first.rmatch_indices(ENDS).map(|(at, _)| at + 1);
    let mut shared =
        ends.filter(|&end| names.iter().all(|stamp| stamp.1.starts_with(&first[..end])));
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
    if let Some((_, loose)) = names.iter().find(|stamp| folder(stamp).is_none()) {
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
    let within = |folder: &str, range: Range<u32>| {
        folder.parse().is_ok_and(|number| range.contains(&number))
    };
    let is_month = |folder: &str| within(folder, 1..13) || calendar_key(folder).is_some();
    let year =
        (folders.windows(2)).rposition(|pair| within(pair[0], 1900..2200) && is_month(pair[1]))?;
    let day = folders
        .get(year + 2)
        .is_some_and(|folder| within(folder, 1..32));
    let length = |folders: &[&str]| folders.iter().map(|folder| folder.len() + 1).sum::<usize>();
    Some(length(&folders[..year])..length(&folders[..year + 2 + usize::from(day)]) - 1)
}

/// A sample's time and position.
type Dated = (DateTime, usize);

/// The samples that have a date in order of time, and the others.
fn dates(data: &Dataset) -> Result<(Vec<Dated>, Vec<Skipped>)> {
    let remedy = "Give photos as the camera saved them or a column named timestamp, or cut by name or folder";
    let (mut reader, mut skipped) = (data.reader(), Vec::new());
    // With the day first, and with the month first.
    let mut readings: [Vec<_>; 2] = Default::default();
    let mut times = Vec::new();
    for position in 0..data.len() {
        let time = reader.read(position).and_then(|raw| {
            let undated = || Error::new(&raw.name, "has no date", remedy);
            raw.origin
                .time
                .or_else(|| captured(&raw.body).map(When::from))
                .ok_or_else(undated)
        });
        match time {
            Ok(time) => times.push((time, position)),
            Err(error) => skipped.push((&error).into()),
        }
    }
    for (order, dates) in readings.iter_mut().enumerate() {
        dates.extend(
            times.iter().filter_map(|&(When(time, offset), position)| {
                Some((time[order]?, offset, position))
            }),
        );
    }
    let dates = match readings.map(|dates| Some(dates).filter(|dates| dates.len() == times.len())) {
        _ if times.is_empty() => {
            return Err(Error::new("the stream", "no sample has a date", remedy));
        }
        [Some(dates), None] | [None, Some(dates)] => dates,
        [Some(dates), Some(others)] if dates == others => dates,
        _ => {
            return Err(Error::new(
                "the stream",
                "its dates do not show whether the day or the month comes first",
                "Write them as 2026-03-01",
            ));
        }
    };
    Ok((in_order(dates), skipped))
}

fn stamped(dates: &[(DateTime, usize)], format: &str) -> Vec<Stamp> {
    let stamp =
        |(time, position): &(DateTime, usize)| (*position, time.strftime(format).to_string());
    dates.iter().map(stamp).collect()
}

/// A week starts on a Monday, and is named by its first sample.
fn calendar(dates: &[(DateTime, usize)], period: Period) -> Vec<WindowPlan> {
    let (shared, name) = match period {
        Period::Hour => ("%F %H", "%F %H:00"),
        Period::Day => ("%F", "%F"),
        Period::Week => ("%G %V", "week with %F"),
        Period::Month => ("%Y %m", "%Y-%m"),
    };
    let (periods, names) = (stamped(dates, shared), stamped(dates, name));
    let mut first = 0;
    let runs = periods.chunk_by(|a, b| a.1 == b.1).map(|run| {
        first += run.len();
        window(&names[first - run.len()].1, run)
    });
    runs.collect()
}
