//! A job as another language asks for it.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::attribute::AttributeJob;
use super::check::CheckJob;
use super::monitor::BaselineJob;
use super::profile::ProfileJob;
use super::rank::RankJob;
use super::repair::RepairJob;
use super::stress::{PointJob, StressJob};
use super::timeline::TimelineJob;
use crate::{Error, Result};

#[derive(Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum JobRequest {
    Attribute(Box<AttributeJob>),
    Baseline(Box<BaselineJob>),
    Check(Box<CheckJob>),
    Point(Box<PointJob>),
    Profile(Box<ProfileJob>),
    Rank(Box<RankJob>),
    Repair(Box<RepairJob>),
    Stress(Box<StressJob>),
    Timeline(Box<TimelineJob>),
}

/// Arguments come as JSON, since a direct conversion would pass over a misspelt option.
pub fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    serde_path_to_error::deserialize(&mut deserializer).map_err(|error| {
        let message = error.inner().to_string();
        // A request names its job and the part that holds the option, which a user never wrote.
        let path = error.path().to_string();
        let option = path.splitn(3, '.').last().unwrap_or_default();
        let cause = message.split(" at line ").next().unwrap_or_default();
        Error::new(option, cause, "Correct the option")
    })
}
