//! What must be judged of a profile before it is saved.

use std::borrow::Cow;

use super::labels::are_answers;
use super::units::runs_of_rows;
use crate::Result;
use crate::profile::{Profile, Shard};

/// The file that a user keeps. Labels that are no classes are left out: they name days, sites or
/// people, or are a column of the rows. A shard cannot judge its labels, so it keeps them until it
/// is merged.
pub fn save(profile: &Profile, shard: Option<Shard>) -> Result<Vec<u8>> {
    let mut profile = Cow::Borrowed(profile);
    if shard.is_none() && profile.labels().len() > 0 && !are_answers(&profile) {
        profile.to_mut().forget_labels();
    }
    let rows = profile.tallied_rows();
    if !rows.is_empty() && rows.iter().all(|row| row.place.groups.is_empty()) {
        let runs = runs_of_rows(profile.identity(), &rows);
        if runs < rows.len() {
            profile.to_mut().set_runs(runs);
        }
    }
    profile.save(shard)
}
