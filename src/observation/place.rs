//! Where an observed sample stands among the others of its set.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::data::Origin;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
pub struct Place {
    /// In name order. A profile of format 1 kept none.
    pub position: Option<usize>,
    /// Equal for the samples of one folder, array or table.
    pub series: u64,
    /// The outermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub groups: Vec<Group>,
    /// The groups are folders.
    pub foldered: bool,
    /// The label is the name of the folder, which need not be a class at all.
    pub folder_label: bool,
}

/// A day, a camera or a site. It is known by a hash, so that a profile can do without its name.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Group {
    pub key: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Group {
    /// Letter case does not tell groups apart.
    pub fn new(name: &str) -> Self {
        Self {
            key: xxh3_64(name.to_lowercase().as_bytes()),
            name: Some(name.into()),
        }
    }
}

impl Place {
    pub fn new(position: usize, origin: &Origin) -> Self {
        Self {
            position: Some(position),
            series: origin.series,
            groups: origin.groups.iter().map(|name| Group::new(name)).collect(),
            foldered: origin.foldered,
            folder_label: origin.folder_label,
        }
    }

    pub fn without_names(mut self) -> Self {
        self.groups.iter_mut().for_each(|group| group.name = None);
        self
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct SampleId {
    pub name: String,
    /// The sample's place in its set, in name order, from 0.
    pub position: usize,
}
