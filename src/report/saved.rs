//! Opens the result of any job that was saved as JSON.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::VERSION;
use super::check::Report;
use super::ranking::Ranking;
use super::stress::Stress;
use super::timeline::Timeline;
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
        struct Tagged {
            driftloupe: Job,
        }
        Ok(match read::<Tagged>(name, json)?.driftloupe {
            Job::Check => Self::Check(Box::new(Report::from_json(name, json)?)),
            Job::Stress => Self::Stress(Box::new(read::<Stress>(name, json)?.worded())),
            Job::Rank => Self::Rank(read::<Ranking>(name, json)?.worded()),
            Job::Timeline => Self::Timeline(read::<Timeline>(name, json)?.worded()),
        })
    }
}

impl Report {
    pub fn from_json(name: &str, json: &[u8]) -> Result<Self> {
        read(name, json).map(Self::worded)
    }
}

/// The version is read first, since a later format may fail in any other field.
fn read<T: DeserializeOwned>(name: &str, json: &[u8]) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let damaged = |error: serde_json::Error| {
        let cause = format!("this is not a whole driftloupe report ({error})");
        Error::new(name, cause, "Export the report as JSON again")
    };
    let Versioned { version } = serde_json::from_slice(json).map_err(damaged)?;
    if version > VERSION {
        let cause = format!("the report has format {version}, and this release reads {VERSION}");
        return Err(Error::new(name, cause, "Update driftloupe"));
    }
    serde_json::from_slice(json).map_err(damaged)
}
