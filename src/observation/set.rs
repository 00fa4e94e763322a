//! The observations of one side that stand for all of it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::identity::Identity;
use super::record::Observation;

/// In a random order.
pub type Subset<'a> = Vec<Cow<'a, Observation>>;

pub fn borrowed<'a>(subset: &'a [Cow<Observation>]) -> Vec<&'a Observation> {
    subset.iter().map(Cow::as_ref).collect()
}

/// What a task needs to make sense of a side's labels.
pub struct LabelledSet<'a> {
    pub identity: &'a Identity,
    pub subset: Subset<'a>,
    /// Of all samples, since the subset may lack some.
    pub labels: &'a BTreeSet<String>,
}
