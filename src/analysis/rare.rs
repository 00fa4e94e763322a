//! A few strange samples among very many, which the subset is too small to hold.

use statrs::distribution::{Beta, ContinuousCDF};

use crate::evidence::{Affected, Finding, Level};
use crate::observation::RANKS;
use crate::profile::Profile;
use crate::stats::shares::Share;
use crate::words::percent;

pub(super) const RARE: &str = "unusual samples";

/// Whether more of the target's samples pass the reference's highest scores than chance allows, and
/// what share that is. The samples must be independent.
pub(super) fn rare(target: &Profile) -> Option<(Finding, Affected)> {
    let (census, samples) = (target.census()?, target.used());
    let reference = census.reference;
    let tests = RANKS.iter().zip(&census.above).map(|(&rank, &count)| {
        let (before, after) = (
            Share {
                count: rank - 1,
                of: reference,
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
        "About {} of the samples stand out: {count} of {samples} are more unusual than {others} of the reference's {reference}, \
         where {:.0} would be by chance.",
        percent(affected.share),
        usual[0] * samples as f64,
    );
    Some((
        Finding::new(RARE, summary, p_value * RANKS.len() as f64, Level::Low),
        affected,
    ))
}
