//! What must be judged of a profile before it is saved.

use super::labels::are_answers;
use super::units::runs_of_rows;
use crate::Result;
use crate::profile::{Profile, Shard};

/// The file that a user keeps. Labels that are no classes are left out: they name days, sites or
/// people, or are a column of the rows. A shard cannot judge its labels, so it keeps them until it
/// is merged.
pub fn save(profile: &Profile, shard: Option<Shard>) -> Result<Vec<u8>> {
    let mut profile = profile.clone();
    if shard.is_none() && profile.labels().len() > 0 && !are_answers(&profile) {
        profile.forget_labels();
    }
    profile.count_runs(runs_of_rows);
    profile.save(shard)
}
