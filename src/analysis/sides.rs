//! The samples that two profiles give to a comparison, with their groups.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::index::{Index, index};
use super::labels::{are_answers, folders_are_answers};
use super::layers::index_of_moments;
use super::units::strip_shared;
use crate::data::Grouping;
use crate::files::is_number;
use crate::observation::{Group, Identity, Place, Pooled, Subset, borrowed};
use crate::profile::{MomentSums, Profile, as_tallied};
use crate::{Options, task};

pub(super) struct Sides<'a> {
    reference: Option<&'a Profile>,
    target: &'a Profile,
    identity: Cow<'a, Identity>,
    subsets: [Subset<'a>; 2],
    /// Where either side is a tally, the width of each column's bins.
    bins: Option<Vec<u32>>,
    /// The reference's group that the whole target lies in, as `today/camera-2/` does.
    home: Vec<Group>,
}

impl<'a> Sides<'a> {
    /// The reference gives no more than `most` samples.
    pub fn new(
        reference: Option<&'a Profile>,
        target: &'a Profile,
        most: usize,
        options: &Options,
    ) -> Self {
        let draw = |side: &'a Profile, other: Option<&Profile>, most: usize| {
            let mut subset = side.subset(most.min(options.subset), options.seed);
            if let Some(had_room) = other.map(Profile::had_room)
                && subset.iter().any(|sample| had_room(sample))
            {
                subset.retain(|sample| had_room(sample));
            }
            subset
        };
        let old = reference.map(|reference| draw(reference, Some(target), most));
        let mut subsets = [old.unwrap_or_default(), draw(target, reference, usize::MAX)];
        let tallies = reference
            .into_iter()
            .chain([target])
            .filter_map(Profile::tally);
        let bins = tallies
            .map(|tally| tally.widths())
            .reduce(|ours: Vec<u32>, theirs| {
                ours.into_iter()
                    .zip(theirs)
                    .map(|(a, b)| a.max(b))
                    .collect()
            });
        let mut identity = Cow::Borrowed(target.identity());
        if let Some(bins) = &bins {
            identity.to_mut().layers.clear();
            for sample in subsets.iter_mut().flatten() {
                *sample = Cow::Owned(as_tallied(task::of(target.identity()), sample, bins));
            }
        }
        Self {
            home: home(&subsets),
            reference,
            target,
            identity,
            subsets,
            bins,
        }
    }

    /// Each sample is a unit.
    pub fn pooled(&self) -> Pooled<'_> {
        let [old, new] = self.subsets.each_ref().map(|subset| borrowed(subset));
        let mut pooled = Pooled::new(&self.identity, &old, &new);
        pooled.bins = self.bins.as_deref();
        let plans = self
            .reference
            .into_iter()
            .chain([self.target])
            .map(Profile::plan);
        pooled.thinning = plans.map(|plan| plan.thinning).max().unwrap_or(0);
        pooled
    }

    /// The groups of a sample of either side, by its place and label, without a folder that is its class.
    pub fn grouper(
        &self,
        options: &Options,
    ) -> impl for<'p> Fn(usize, &'p Place, Option<&str>) -> &'p [Group] + use<> {
        let grouping = options.grouping().unwrap_or_default();
        let classes = match self.reference {
            Some(reference) => folders_are_answers([reference, self.target]),
            None => [false, are_answers(self.target)],
        };
        // What holds class folders on one side is no class on the other, where it holds files.
        let holders: BTreeSet<u64> = (self.subsets.iter().flatten())
            .filter_map(|sample| Some(sample.place.groups.iter().nth_back(1)?.key))
            .collect();
        move |side, place, label| {
            let groups = &place.groups[..];
            let holder = groups
                .last()
                .is_some_and(|group| holders.contains(&group.key))
                && !label.is_some_and(is_number);
            // Folders that the user calls groups are groups, unless there are others above them.
            let kept = usize::from(matches!(grouping, Grouping::Folder));
            let class = classes[side]
                && place.foldered
                && place.folder_label
                && !holder
                && groups.len() > kept;
            match grouping {
                Grouping::None => &[],
                _ => &groups[..groups.len() - usize::from(class)],
            }
        }
    }

    /// Each pooled sample's groups, without those that all share.
    pub fn paths(&self, options: &Options) -> Vec<&[Group]> {
        let (groups, grouped) = (
            self.grouper(options),
            !matches!(options.grouping(), Ok(Grouping::None)),
        );
        let sides = self.subsets.iter().enumerate();
        let samples =
            sides.flat_map(|(side, subset)| subset.iter().map(move |sample| (side, sample)));
        let paths = samples.map(|(side, sample)| {
            match groups(side, &sample.place, sample.label.as_deref()) {
                [] if side == 1 && grouped => &self.home,
                groups => groups,
            }
        });
        let mut paths: Vec<&[Group]> = paths.collect();
        strip_shared(&self.pooled(), &mut paths);
        paths
    }

    /// Against the reference, or else against the stored statistics.
    pub fn index(
        &self,
        pooled: &Pooled,
        noise: Option<&MomentSums>,
        options: &Options,
    ) -> Option<Index> {
        match self.bins {
            Some(_) => index_of_moments(self.target, self.reference, options),
            None => index(pooled, noise, options),
        }
    }
}

fn home([reference, target]: &[Subset; 2]) -> Vec<Group> {
    let names: Vec<&str> = (target.iter())
        .filter_map(|sample| Some(&sample.id.as_ref()?.name[..]))
        .collect();
    let first = names.first().copied().unwrap_or_default();
    let shared = first.match_indices('/').map(|(end, _)| &first[..=end]);
    let shared = shared.filter(|folder| names.iter().all(|name| name.starts_with(folder)));
    let mut groups = shared
        .rev()
        .filter_map(|folder| folder.rsplit('/').nth(1).map(Group::new));
    let known = |group: &Group| {
        let mut places = reference.iter().map(|sample| &sample.place);
        places.any(|place| {
            place.foldered
                && place
                    .groups
                    .first()
                    .is_some_and(|first| first.key == group.key)
        })
    };
    Vec::from_iter(groups.find(known))
}
