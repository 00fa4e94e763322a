//! Opens the result of any job that was saved as JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Ranking, Report, Stress, Timeline, VERSION};
use crate::{Error, Result};

/// Each starts with the field `driftloupe`, which names its job.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(untagged)]
pub enum Saved {
    Check(Box<Report>),
    Stress(Box<Stress>),
    Rank(Ranking),
    Timeline(Timeline),
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Job {
    Check,
    Stress,
    Rank,
    Timeline,
}

impl Saved {
    pub fn from_json(name: &str, json: &[u8]) -> Result<Self> {
        #[derive(Deserialize)]
        struct Head {
            driftloupe: Job,
        }
        Ok(match read::<Head>(name, json)?.driftloupe {
            Job::Check => Self::Check(Box::new(read(name, json)?)),
            Job::Stress => Self::Stress(Box::new(read(name, json)?)),
            Job::Rank => Self::Rank(read(name, json)?),
            Job::Timeline => Self::Timeline(read(name, json)?),
        })
    }
}

impl Report {
    pub fn from_json(name: &str, json: &[u8]) -> Result<Self> {
        read(name, json)
    }
}

/// The version is read first, since a later format may fail in any other field.
fn read<T: DeserializeOwned>(name: &str, json: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Head {
        version: u32,
    }
    let damaged = |error: serde_json::Error| {
        let cause = format!("this is not a whole driftloupe report ({error})");
        Error::new(name, cause, "Export the report as JSON again")
    };
    let Head { version } = serde_json::from_slice(json).map_err(damaged)?;
    if version > VERSION {
        let cause = format!("the report has format {version}, and this release reads {VERSION}");
        return Err(Error::new(name, cause, "Update driftloupe"));
    }
    serde_json::from_slice(json).map_err(damaged)
}
