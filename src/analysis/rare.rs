//! A few strange samples among very many, which the subset is too small to hold.

use statrs::distribution::{Beta, ContinuousCDF};

use super::samples;
use super::units::Basis;
use crate::evidence::{Affected, Finding, Level};
use crate::observation::{Pooled, RANKS, can_reach};
use crate::profile::{Census, Profile};
use crate::stats::shares::Share;
use crate::stats::units::members;
use crate::words::percent;

pub(super) const RARE: &str = "unusual samples";
/// Samples count as independent where there are this many units for each.
const SINGLES: f64 = 0.95;
/// From this share on, drift is no longer that of a few samples.
const MANY: f64 = 0.1;
/// A mix of segments that has changed by more than this leaves the test no power.
const MOST_TILT: f64 = 4.0;

/// A target's census, where it allows a test.
pub(super) struct Rare<'a> {
    census: &'a Census,
    samples: usize,
    /// At most how many times as large a share of the target a segment is as of the reference.
    tilt: f64,
}

impl<'a> Rare<'a> {
    pub fn new(target: &'a Profile, pooled: &Pooled, basis: Basis) -> Option<Self> {
        // Format 1 kept distinct contents, without their places, and those are no fair draw of samples.
        let drawn =
            pooled.bins.is_none() && pooled.all.iter().all(|it| it.place.position.is_some());
        let units: usize = pooled.units.counts().iter().sum();
        let independent = matches!(basis, Basis::Scenes | Basis::Segments)
            && units as f64 >= SINGLES * pooled.all.len() as f64;
        let census = target.census().filter(|_| drawn && independent)?;
        let [old, new] = pooled.units.counts();
        let tilts = members(pooled.units.strata()).into_iter().map(|stratum| {
            let before = stratum.partition_point(|&unit| unit < old);
            ((stratum.len() - before) * old) as f64 / (before * new) as f64
        });
        let tilt = tilts.fold(1.0, f64::max);
        (tilt <= MOST_TILT).then(|| Self {
            tilt,
            census,
            samples: target.used(),
        })
    }

    /// `moved` has the scores of a subset that has drifted. Where many samples have, its test says more.
    pub fn find(
        &self,
        threshold: f64,
        pooled: &Pooled,
        moved: Option<&[f64]>,
    ) -> Option<(Finding, Affected)> {
        let (finding, affected) = excess(self.census, self.samples, self.tilt)?;
        let many = |scores| {
            affected.low > MANY || samples::affected(pooled, scores).is_some_and(|it| it.low > MANY)
        };
        (can_reach(finding.p_value, threshold) && !moved.is_some_and(many))
            .then_some((finding, affected))
    }
}

/// Whether more of the target's samples pass the reference's highest scores than chance allows, and
/// what share that is. A new mix of segments can make `tilt` times as many pass.
fn excess(census: &Census, samples: usize, tilt: f64) -> Option<(Finding, Affected)> {
    let reference = census.reference;
    let tests = RANKS.iter().zip(&census.above).map(|(&rank, &count)| {
        let (before, after) = (
            Share {
                count: rank - 1,
                of: ((reference as f64 / tilt) as usize).max(rank),
            },
            Share { count, of: samples },
        );
        (after.rise_from(before), rank, count)
    });
    let (p_value, rank, count) = tests.min_by(|a, b| a.0.total_cmp(&b.0))?;
    // The shares of sound samples and of the target's that pass this score.
    let [usual, found] = [(rank, reference), (count, samples)].map(|(count, of)| {
        let beta = Beta::new(count as f64, (of + 1).saturating_sub(count) as f64).ok()?;
        Some([
            count as f64 / (of + 1) as f64,
            beta.inverse_cdf(0.025),
            beta.inverse_cdf(0.975),
        ])
    });
    let (usual, found) = usual.zip(found)?;
    let beyond = |found: f64, usual: f64| ((found - usual) / (1.0 - usual)).clamp(0.0, 1.0);
    let affected = Affected {
        share: beyond(found[0], usual[0]),
        low: beyond(found[1], usual[2]),
        high: beyond(found[2], usual[1]),
    };
    let others = match rank {
        1 => "any".into(),
        _ => format!("all but {}", rank - 1),
    };
    let summary = format!(
        "About {} of the samples stand out: {count} of {samples} are clearly more unusual than {others} of the reference's {reference}, \
         where {:.0} would be by chance.",
        percent(affected.share),
        usual[0] * samples as f64,
    );
    Some((
        Finding::new(RARE, summary, p_value * RANKS.len() as f64, Level::Low),
        affected,
    ))
}
