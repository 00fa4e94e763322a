//! Drift that a few samples of each side already show for certain.

use super::comparison::{Comparison, Setting};
use super::sides::Sides;
use super::units::Basis;
use crate::Options;
use crate::profile::Profile;
use crate::report::EarlyVerdict;
use crate::words::count;

/// How many samples of each side each look has.
pub const LOOKS: [usize; 4] = [16, 32, 64, 128];
/// The chance of a false alarm in all looks together, and its most as a share of α.
const FALSE_ALARMS: f64 = 0.008;
const SHARE_OF_ALPHA: f64 = 0.2;

/// Nothing where they do not show it, which says nothing of the rest.
pub fn early(target: &Profile, reference: &Profile, options: &Options) -> Option<EarlyVerdict> {
    super::admit(target, Some(reference), options).ok()?;
    let sides = Sides::new(Some(reference), target, LOOKS[LOOKS.len() - 1], options);
    let setting = Setting {
        threshold: FALSE_ALARMS.min(SHARE_OF_ALPHA * options.alpha) / LOOKS.len() as f64,
        wary: true,
        ..Setting::new(options)
    };
    let comparison = Comparison::new(sides.pooled(), &sides.paths(options), setting);
    let doubtful = matches!(comparison.basis, Basis::FewGroups(_) | Basis::FewScenes);
    let p_value = (comparison.p_value).filter(|_| comparison.moved && !doubtful)?;
    let mut causes = comparison.explain(None).causes.into_iter();
    let cause = causes.find(|cause| cause.property != "unexplained");
    let (cause, samples) = (cause.map(|it| it.summary), comparison.pooled.target());
    let found = format!(
        "Drift shows already in {} of the target.",
        count(samples, "sample")
    );
    Some(EarlyVerdict {
        early: true,
        drift: true,
        summary: Vec::from_iter([found].into_iter().chain(cause.clone())).join(" "),
        p_value,
        samples,
        cause,
    })
}
