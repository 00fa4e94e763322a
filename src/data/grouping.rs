//! Which samples were gathered together: on one day, by one camera, at one site.

use regex_lite::Regex;

use super::exif::{camera, captured};
use super::raw::Body;
use super::time::When;
use crate::files::key;
use crate::{Error, Result};

/// A name without any of these can only be a column's.
const PATTERN_SIGNS: [char; 8] = ['(', '[', '\\', '^', '$', '*', '+', '|'];

/// What puts samples in groups.
#[derive(Debug, Clone, Default)]
pub enum Grouping {
    /// Subfolders, unless they turn out to be classes.
    #[default]
    Default,
    None,
    /// Subfolders, arrays and tables.
    Folder,
    /// A column of the table or its sidecar. Without one, the name is read as a [`Mark`].
    Named(String, Option<Mark>),
}

/// Where a sample's group can be found outside a table.
#[derive(Debug, Clone)]
pub enum Mark {
    Camera,
    Day,
    Pattern(Regex),
}

impl Grouping {
    pub fn new(name: Option<&str>) -> Result<Self> {
        let Some(name) = name else {
            return Ok(Self::Default);
        };
        let mark = match key(name).as_str() {
            "none" => return Ok(Self::None),
            "folder" => return Ok(Self::Folder),
            "camera" => Some(Mark::Camera),
            "day" => Some(Mark::Day),
            _ if name.contains(PATTERN_SIGNS) => {
                let pattern = Regex::new(name).map_err(|error| {
                    let cause = format!("{name} is no regular expression ({error})");
                    Error::new("group", cause, "Write a pattern as in ^([a-z]+)_")
                })?;
                Some(Mark::Pattern(pattern))
            }
            _ => None,
        };
        Ok(Self::Named(key(name), mark))
    }

    /// The column, field or array to look for.
    pub(super) fn column(&self) -> Option<&str> {
        match self {
            Self::Named(name, _) => Some(name),
            _ => None,
        }
    }

    /// The group of a sample that has none in a column. `file` is its file's name, without folders.
    pub(super) fn find(&self, file: &str, body: &Body, time: Option<When>) -> Option<String> {
        let Self::Named(_, Some(mark)) = self else {
            return None;
        };
        match mark {
            Mark::Pattern(pattern) => {
                let found = pattern.captures(file)?;
                Some(found.get(1).or(found.get(0))?.as_str().into())
            }
            Mark::Camera => camera(body),
            // A date that may have either its day or its month first is named as it is written.
            Mark::Day => Some(
                match time.map_or_else(|| [captured(body); 2], |time| time.0) {
                    [Some(day), Some(other)] if day != other => {
                        day.strftime("%d/%m/%Y").to_string()
                    }
                    [first, second] => first.or(second)?.date().to_string(),
                },
            ),
        }
    }
}
