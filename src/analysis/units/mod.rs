//! What may be shuffled, from how the data was gathered: first its groups, then its scenes.

mod distance;
mod groups;
mod scenes;

pub use groups::{Groups, Paths, strip_shared};
pub use scenes::{Scenes, runs_of_rows};

use super::tested::enough;
use crate::Options;
use crate::modality::View;
use crate::observation::Pooled;
use crate::stats::units::{Units, members};
use distance::standings;

/// Against a reference without groups, fewer of them could not reach 5% by all moving one way.
const FEWEST_GROUPS: usize = 6;
/// The scenes of a video have at least so many frames on average.
const FOOTAGE: usize = 2;

/// What a test shuffles, and why.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Basis {
    /// Samples, with the frames of a scene together.
    Scenes,
    /// The same within each segment.
    Segments,
    Groups,
    /// Groups differ but are too few, so scenes are shuffled. Where the reference has groups, this is
    /// how many times as far off as its furthest the target is, in squared distance.
    FewGroups(Option<f64>),
    /// A group is too far off to be a chance one, so scenes are shuffled.
    FarGroup,
    /// Scenes are too few, so frames are shuffled. That can rule drift out, and cannot show it.
    FewScenes,
    /// A fixed camera shows a fault, which is drift however long it lasts, so frames are shuffled.
    Fault,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Unit {
    Sample(usize),
    Scene(usize),
    Group(usize),
}

struct Arranging<'a> {
    pooled: &'a Pooled<'a>,
    threshold: f64,
    options: &'a Options,
}

/// The units that are nearest to independent among those that are enough for the threshold.
pub(super) fn arrange(
    pooled: &Pooled,
    (groups, scenes, view): (&Groups, &Scenes, View),
    threshold: f64,
    options: &Options,
) -> (Units, Basis) {
    let arranging = Arranging {
        pooled,
        threshold,
        options,
    };
    let mut strata = vec![0; pooled.all.len()];
    let singles = || (0..pooled.all.len()).map(Unit::Sample).collect();
    if let View::Faulty(_) = view
        && let Some(units) = arranging.units(&strata, singles())
    {
        return (units, Basis::Fault);
    }
    let scenes = arranging.scenes(scenes);
    let mut basis = Basis::Scenes;
    if groups.matter {
        for (number, segment) in groups.segments.iter().enumerate() {
            segment
                .samples
                .iter()
                .for_each(|&sample| strata[sample] = number + 1);
        }
        basis = match arranging.groups(groups, &strata, &scenes) {
            Ok(units) => return (units, Basis::Groups),
            Err(basis) => basis,
        };
        if basis == Basis::FarGroup {
            strata.fill(0);
        }
    }
    match arranging.units(&strata, scenes) {
        Some(units) => (units, basis),
        None => {
            let singles = arranging.units(&strata, singles());
            (
                singles.unwrap_or_else(|| pooled.units.clone()),
                Basis::FewScenes,
            )
        }
    }
}

impl Arranging<'_> {
    fn units(&self, strata: &[usize], units: Vec<Unit>) -> Option<Units> {
        let units = Units::new(strata.iter().copied().zip(units), self.pooled.reference);
        enough(&units, self.threshold, self.options).then_some(units)
    }

    /// A scene that is far off is drift however long it lasts, so its frames count one by one.
    fn scenes(&self, scenes: &Scenes) -> Vec<Unit> {
        let mut units: Vec<Unit> = scenes.of.iter().map(|&scene| Unit::Scene(scene)).collect();
        let (reference, mut target): (Vec<_>, Vec<_>) =
            (members(&scenes.of).into_iter()).partition(|scene| scene[0] < self.pooled.reference);
        target.retain(|scene| scene.len() > 1);
        let standings = standings(self.pooled, [&reference, &target], self.threshold);
        let far = target
            .iter()
            .zip(standings)
            .filter(|(_, standing)| standing.far);
        for &sample in far.flat_map(|(scene, _)| scene) {
            units[sample] = Unit::Sample(sample);
        }
        units
    }

    /// The groups that are no segments as units, or else why they cannot be.
    fn groups(&self, groups: &Groups, strata: &[usize], scenes: &[Unit]) -> Result<Units, Basis> {
        let pooled = self.pooled;
        let [reference, mut target] = groups.innermost.clone();
        if target.len() < 2 && groups.segments.is_empty() {
            // Against groups of mixed classes, a target without any is one more.
            target = Vec::from_iter((!groups.pure).then(|| pooled.spans()[1].clone().collect()));
        }
        let mut unmatched = target.clone();
        unmatched.retain(|group| strata[group[0]] == 0);
        let standings = standings(pooled, [&reference, &unmatched], self.threshold);
        if standings.iter().any(|standing| standing.far) {
            return Err(Basis::FarGroup);
        }
        let fallback = match groups.segments.is_empty() {
            true => {
                let ratios = standings.iter().map(|standing| standing.ratio);
                Basis::FewGroups(ratios.reduce(f64::max).filter(|_| reference.len() > 1))
            }
            false => Basis::Segments,
        };
        let (mut units, mut counts) = (scenes.to_vec(), [0; 2]);
        for (side, all) in [&reference, &target].into_iter().enumerate() {
            // A group that is all that its side has of a segment is that segment.
            let alone = |group: &[usize]| {
                let stratum = strata[group[0]];
                let peers = pooled.spans()[side]
                    .clone()
                    .filter(|&i| strata[i] == stratum);
                (stratum > 0 || side == 0) && peers.count() == group.len()
            };
            for group in all.iter().filter(|group| !alone(group)) {
                group
                    .iter()
                    .for_each(|&sample| units[sample] = Unit::Group(group[0]));
                counts[side] += 1;
            }
        }
        let one_sided = counts.contains(&0);
        if one_sided && counts[0] + counts[1] < FEWEST_GROUPS {
            return Err(fallback);
        }
        self.units(strata, units).ok_or(fallback)
    }
}

impl Scenes {
    pub(super) fn view(&self, pooled: &Pooled) -> View {
        let scenes = members(&self.of[..pooled.reference]).len();
        if scenes == 0 || pooled.reference < FOOTAGE * scenes {
            return View::Varied;
        }
        let sides = pooled.sides();
        let properties = sides.map(|side| side.iter().map(|frame| &frame.properties[..]).collect());
        pooled.identity.recipe.steps.view(properties)
    }
}

impl<'a> Pooled<'a> {
    /// With the frames of each scene as one unit, for what needs no test.
    pub fn in_scenes(mut self) -> Self {
        let scenes = Scenes::find(&self, false).of.into_iter();
        self.units = Units::new(scenes.map(|scene| (0, scene)), self.reference);
        self
    }
}
