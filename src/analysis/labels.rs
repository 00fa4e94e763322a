//! Whether folders and labels are the model's answers, or something else, such as days or sites.

use std::collections::BTreeSet;

use crate::files::is_number;
use crate::profile::Profile;
use crate::task;

/// By their names, or because the model's answers fit them.
pub fn are_answers(profile: &Profile) -> bool {
    let (task, set) = (task::of(profile.identity()), profile.labelled());
    task.knows(set.identity, set.labels) || task.truth(&set).is_ok()
}

/// For the reference and the target. A model may fail on the target's classes altogether, so where
/// both have the same folders, the reference decides.
pub(super) fn folders_are_answers([reference, target]: [&Profile; 2]) -> [bool; 2] {
    let known = are_answers(reference);
    let labels: BTreeSet<&String> = reference.labels().collect();
    let same = target.labels().all(|label| labels.contains(label))
        && (target.labels().len() == labels.len()
            || !target.labels().any(|label| is_number(label)));
    [known, if same { known } else { are_answers(target) }]
}
