//! The order in time that the names of samples give, if they give any.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::are_answers;
use crate::data::Dataset;
use crate::files::{calendar_key, natural};
use crate::observe::Observer;
use crate::stats::draw::shuffled;
use crate::task;

/// How many samples show whether numbered folders are classes.
const EXAMPLES: usize = 40;
/// Files are named in order of time if the class changes this often from one to the next, as a share
/// of how often it would by chance.
const MINGLED: f64 = 0.5;

/// A sample's position, and its name or date.
pub(super) type Stamp = (usize, String);

/// Whether the innermost folders are classes: by their names, or by the model's answers to a few samples.
pub(super) fn has_class_folders(data: &Dataset, observer: &Observer) -> bool {
    let labels = BTreeSet::from_iter((0..data.len()).filter_map(|i| data.folder_label(i)));
    if labels.len() < 2 {
        return false;
    }
    let identity = &observer.setup.identity;
    if task::of(identity).knows(identity, &labels) {
        return true;
    }
    let (mut profile, mut reader) = (observer.profile(), data.reader());
    let count = EXAMPLES.min(data.len());
    for position in (0..count).map(|step| step * (data.len() / count)) {
        let raw = reader
            .read(position)
            .ok()
            .filter(|raw| raw.origin.folder_label);
        if let Some(Ok(sample)) = raw.map(|raw| observer.setup.preparer.prepare(raw)) {
            // A sample that fails here is named when its window is observed.
            let _ = observer.add(position, &sample, || None, None, &mut profile);
        }
    }
    profile.add_labels(labels);
    are_answers(&profile)
}

/// Puts months and weekdays in the calendar's order, where all entries of a folder are named so.
pub(super) fn by_calendar(stamps: &mut [Stamp]) {
    let mut keys = BTreeMap::<&str, Option<BTreeMap<&str, String>>>::new();
    for (_, name) in stamps.iter() {
        for (folder, entry) in entries(name) {
            let known = keys.entry(folder).or_insert_with(|| Some(BTreeMap::new()));
            if let Some(entries) = known
                .as_mut()
                .filter(|entries| !entries.contains_key(entry))
            {
                match calendar_key(entry) {
                    Some(key) => drop(entries.insert(entry, key)),
                    None => *known = None,
                }
            }
        }
    }
    keys.retain(|_, entries| entries.as_ref().is_some_and(|entries| entries.len() > 1));
    if keys.is_empty() {
        return;
    }
    let key = |name: &str| {
        let parts = entries(name).map(|(folder, entry)| match keys.get(folder) {
            Some(Some(entries)) => format!("{} {entry}/", entries[entry]),
            _ => format!("{entry}/"),
        });
        parts.collect::<String>()
    };
    let mut keyed: Vec<(String, Stamp)> = stamps
        .iter()
        .map(|stamp| (key(&stamp.1), stamp.clone()))
        .collect();
    // The rows of one file keep their order.
    keyed.sort_by(|a, b| natural(&a.0, &b.0));
    stamps
        .iter_mut()
        .zip(keyed)
        .for_each(|(stamp, (_, sorted))| *stamp = sorted);
}

/// Each folder on the way to a sample, with the entry in it. A row's number is left out.
fn entries(name: &str) -> impl Iterator<Item = (&str, &str)> {
    let row = name.rfind('[').filter(|_| name.ends_with(']'));
    let path = &name[..row.unwrap_or(name.len())];
    path.split('/').scan(0, move |start, entry| {
        let folder = &path[..*start];
        *start += entry.len() + 1;
        Some((folder, entry))
    })
}

/// What lies above a sample's class folder, that folder, and its file.
fn around_class(name: &str) -> [&str; 3] {
    let mut parts = name.rsplitn(3, '/');
    let [file, class, above] = [(); 3].map(|()| parts.next().unwrap_or_default());
    [above, class, file]
}

/// Mingles the classes within each folder above them: by the files' names where those run through all
/// classes, and else at random. Returns whether anything still is in order of time.
pub(super) fn across_classes(stamps: &mut [Stamp], seed: u32) -> bool {
    let mut in_time = around_class(&stamps[0].1)[0] != around_class(&stamps[stamps.len() - 1].1)[0];
    for folder in stamps.chunk_by_mut(|a, b| around_class(&a.1)[0] == around_class(&b.1)[0]) {
        let classes = folder.chunk_by(|a, b| around_class(&a.1)[1] == around_class(&b.1)[1]);
        let same: f64 = classes
            .map(|class| (class.len() as f64 / folder.len() as f64).powi(2))
            .sum();
        folder.sort_by(|a, b| natural(around_class(&a.1)[2], around_class(&b.1)[2]));
        let pairs = || {
            folder
                .windows(2)
                .map(|pair| [0, 1].map(|at| around_class(&pair[at].1)))
        };
        let changes = pairs().filter(|[a, b]| a[1] != b[1]).count() as f64;
        let unique = pairs().all(|[a, b]| a[2] != b[2]);
        if unique && changes >= MINGLED * (1.0 - same) * (folder.len() - 1) as f64 {
            in_time = true;
        } else {
            let order = shuffled(folder.len(), folder.len(), seed);
            let mingled: Vec<Stamp> = order.into_iter().map(|at| folder[at].clone()).collect();
            folder.clone_from_slice(&mingled);
        }
    }
    in_time
}
