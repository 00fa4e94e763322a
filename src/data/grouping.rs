//! Which samples were gathered together: on one day, by one camera, at one site.

use regex_lite::Regex;

use super::layout::key;
use super::{Body, picture};
use crate::{Error, Result};

/// A name without any of these can only be a column's.
const PATTERN_SIGNS: [char; 8] = ['(', '[', '\\', '^', '$', '*', '+', '|'];

/// Where a sample stands among the others of its set.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    /// Equal for the samples of one folder, array or table, whose order may be that of a camera.
    pub series: u64,
    /// Its groups, the outermost first.
    pub groups: Vec<String>,
    /// The groups are folders.
    pub foldered: bool,
    /// The label is the name of the folder, which need not be a class at all.
    pub folder_label: bool,
}

/// What puts samples in groups.
#[derive(Debug, Clone, Default)]
pub enum Grouping {
    /// Subfolders, unless they turn out to be classes.
    #[default]
    Default,
    None,
    /// Subfolders, arrays and tables.
    Folder,
    /// A column of the table or its sidecar. Without one, the name is read as a [`Source`].
    Named(String, Option<Source>),
}

/// Where a sample's group can be found outside a table.
#[derive(Debug, Clone)]
pub enum Source {
    Camera,
    Day,
    Pattern(Regex),
}

impl Grouping {
    pub fn new(name: Option<&str>) -> Result<Self> {
        let Some(name) = name else {
            return Ok(Self::Default);
        };
        let source = match key(name).as_str() {
            "none" => return Ok(Self::None),
            "folder" => return Ok(Self::Folder),
            "camera" => Some(Source::Camera),
            "day" => Some(Source::Day),
            _ if name.contains(PATTERN_SIGNS) => {
                let pattern = Regex::new(name).map_err(|error| {
                    let cause = format!("{name} is no regular expression ({error})");
                    Error::new("group", cause, "Write a pattern as in ^([a-z]+)_")
                })?;
                Some(Source::Pattern(pattern))
            }
            _ => None,
        };
        Ok(Self::Named(key(name), source))
    }

    /// The column, field or array to look for.
    pub(super) fn column(&self) -> Option<&str> {
        match self {
            Self::Named(name, _) => Some(name),
            _ => None,
        }
    }

    /// The group of a sample that has none in a column. `file` is its file's name, without folders.
    pub(super) fn find(&self, file: &str, body: &Body) -> Option<String> {
        let Self::Named(_, Some(source)) = self else {
            return None;
        };
        match (source, body) {
            (Source::Pattern(pattern), _) => {
                let found = pattern.captures(file)?;
                Some(found.get(1).or(found.get(0))?.as_str().into())
            }
            (Source::Camera, Body::Encoded(bytes)) => picture::exif(bytes, super::exif::camera),
            (Source::Day, Body::Encoded(bytes)) => {
                let time = picture::exif(bytes, super::exif::captured)?;
                Some(time.split_once('T')?.0.into())
            }
            _ => None,
        }
    }
}
