//! A change in the model's answers, beside the changes of the samples.

use super::clue::{Evidence, Found};

/// A property with this much [`Found::separation`] sets the target apart.
const APART: f64 = 0.8;
/// A change within the answers is beyond doubt at this many standard errors.
const SURE: f64 = 3.5;
/// After another cause, the mix is named only if some answer's share moved this much.
const NOTABLE: f64 = 0.05;

/// The mix of the model's answers has changed.
pub struct Mix {
    pub found: Found,
    /// Other ways in which they have changed.
    pub more: Vec<Found>,
    /// Each sample's kind of answer, where the sides share enough kinds to compare within them.
    pub strata: Option<Vec<usize>>,
}

impl Mix {
    /// Adds itself after the causes that were found, if it is worth naming there.
    pub fn follow(self, causes: &mut Vec<Found>) {
        if causes.is_empty() || self.found.separation >= NOTABLE {
            causes.push(self.found);
            causes.extend(self.more);
        }
    }
}

/// What `find` names, and then the mix. Damage changes the answers, and samples with other answers
/// look different. So a property is a cause only if the mix cannot account for it: it moved within the
/// answers, or sets nearly every sample apart.
pub fn beside_mix(
    evidence: &Evidence,
    mix: Option<Mix>,
    find: impl Fn(&Evidence) -> Vec<Found>,
) -> Vec<Found> {
    let Some(mut mix) = mix else {
        return find(evidence);
    };
    let enough = match mix.strata {
        Some(_) => SURE.min(mix.found.z),
        None => mix.found.z,
    };
    let mut causes = find(&Evidence {
        strata: mix.strata.take(),
        ..evidence.clone()
    });
    let own = |cause: &Found| cause.z >= enough || cause.separation >= APART;
    causes.truncate(causes.iter().rposition(own).map_or(0, |last| last + 1));
    mix.follow(&mut causes);
    causes
}
