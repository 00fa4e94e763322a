//! From the labels of samples, such as folder names, to the model's classes.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use super::answers::Classified;
use crate::files::is_number;
use crate::observation::{Identity, LabelledSet, Observation, borrowed};
use crate::stats::columns::mean;
use crate::task::figures::Quality;
use crate::task::interface::Truth;
use crate::words::percent;

/// A class needs this many samples to show that its label is wrong.
const FEWEST_TO_JUDGE: usize = 5;
const CALIBRATION_BINS: usize = 15;
/// Keeps the logarithm of a probability finite.
pub(super) const LEAST_PROBABILITY: f64 = 1e-30;

/// A sample and its true class.
pub type Labelled<'a> = (&'a Observation, usize);

/// The class of each label, by [`key`].
#[derive(Debug, Clone)]
pub struct Classes(BTreeMap<String, usize>);

/// Makes one name of `Ankle boot`, `ankle-boot` and `ankle_boot`, and one of `007` and `7`.
fn key(label: &str) -> String {
    if let Ok(number) = label.trim().parse::<i64>() {
        return number.to_string();
    }
    let letters = label.chars().filter(|letter| letter.is_alphanumeric());
    let key: String = letters.flat_map(char::to_lowercase).collect();
    if key.is_empty() { label.into() } else { key }
}

impl Classes {
    /// By the names in the model's files, by number or by sorted order: whichever fits the model's
    /// answers best. The error is a sentence that says why none does.
    pub fn new(set: &LabelledSet) -> Result<Self, String> {
        let mut samples = borrowed(&set.subset);
        samples.retain(|sample| sample.label.is_some());
        let Some(count) = samples.first().map(|sample| sample.summary.len()) else {
            return Err("There are no labels. Put the samples in a folder for each class.".into());
        };
        let fitting = Self::readings(set, count)
            .into_iter()
            .map(|(how, classes)| (classes.label(samples.iter().copied()), how, classes))
            .filter(|(labelled, ..)| 2 * labelled.len() >= samples.len())
            // The last of the best wins, so the plainest reading goes last.
            .rev()
            .max_by_key(|(labelled, ..)| {
                labelled
                    .iter()
                    .filter(|labelled| is_right(labelled))
                    .count()
            });
        let remedy =
            "Name the classes as the model's config.json does, or by their numbers from 0.";
        let Some((labelled, how, classes)) = fitting else {
            let example = samples[0].label.as_deref().unwrap_or_default();
            return Err(format!(
                "The labels, such as \"{example}\", are not the model's {count} classes. {remedy}"
            ));
        };
        match misfit(&labelled, set.identity) {
            None => Ok(classes),
            Some(fault) => Err(format!(
                "The labels do not fit the model's classes: matched {how}, {fault}. {remedy}"
            )),
        }
    }

    fn named(identity: &Identity) -> Self {
        let mut named = Self(
            identity
                .classes
                .iter()
                .map(|name| key(name))
                .zip(0..)
                .collect(),
        );
        // ImageNet's names list synonyms: "tench, Tinca tinca".
        for (class, name) in identity.classes.iter().enumerate() {
            for synonym in name.split(',') {
                named.0.entry(key(synonym)).or_insert(class);
            }
        }
        named
    }

    fn readings(set: &LabelledSet, count: usize) -> Vec<(&'static str, Self)> {
        let numbered = |names: &mut dyn Iterator<Item = &String>| {
            Self(names.map(|name| key(name)).zip(0..count).collect())
        };
        let mut named = Self::named(set.identity);
        named.0.retain(|_, class| *class < count);
        let numbers = Self((0..count).map(|class| (class.to_string(), class)).collect());
        let mut readings = vec![("by name", named), ("by number", numbers)];
        let mut labels: Vec<&String> = set.labels.iter().collect();
        if labels.len() == count {
            // Training scripts sort by character, which puts 10 before 2. People sort by value.
            readings.push(("in sorted order", numbered(&mut labels.iter().copied())));
            labels.sort_by_cached_key(|label| (label.parse::<i64>().ok(), label.to_lowercase()));
            readings.push(("in sorted order", numbered(&mut labels.into_iter())));
        }
        readings
    }

    /// Whether it is one of the labels that were matched with the model's answers.
    pub fn has(&self, label: &str) -> bool {
        self.0.contains_key(&key(label))
    }

    /// The samples whose label is a class.
    pub fn label<'a>(
        &self,
        samples: impl IntoIterator<Item = &'a Observation>,
    ) -> Vec<Labelled<'a>> {
        let class = |sample: &'a Observation| {
            let class = *self.0.get(&key(sample.label.as_ref()?))?;
            (class < sample.summary.len()).then_some((sample, class))
        };
        samples.into_iter().filter_map(class).collect()
    }

    /// The same for another set than the one that was matched. Its arrays may number the classes that
    /// folders named, while numbered folders may be anything.
    pub fn label_other<'a>(&self, samples: &[&'a Observation]) -> Vec<Labelled<'a>> {
        let named = LazyCell::new(|| !self.0.keys().any(|label| is_number(label)));
        let numbered = |sample: &'a Observation| {
            let class = key(sample.label.as_ref()?).parse().ok()?;
            (!sample.place.folder_label && class < sample.summary.len() && *named)
                .then_some((sample, class))
        };
        let class = |&sample| self.label([sample]).pop().or_else(|| numbered(sample));
        samples.iter().filter_map(class).collect()
    }
}

impl Truth for Classes {
    fn quality(&self, samples: &[&Observation]) -> Option<Quality> {
        quality(&self.label_other(samples))
    }
}

/// Whether most of these labels are the names of the model's classes. A number could be anything.
pub(super) fn are_class_names<'a>(
    labels: impl IntoIterator<Item = &'a String>,
    identity: &Identity,
) -> bool {
    let named = Classes::named(identity);
    let (names, others): (Vec<_>, Vec<_>) = labels
        .into_iter()
        .partition(|label| !is_number(label) && named.0.contains_key(&key(label)));
    !names.is_empty() && names.len() >= others.len()
}

/// A clause, if the labels cannot be these classes.
pub(super) fn misfit(labelled: &[Labelled], identity: &Identity) -> Option<String> {
    let count = labelled.first()?.0.summary.len();
    let exchanged = mixed_up(labelled, count).map(|(sample, class)| {
        format!(
            "the model takes most of \"{}\" for {}",
            sample.label.as_deref().unwrap_or_default(),
            identity.name("class", class)
        )
    });
    exchanged.or_else(|| by_chance(labelled, count))
}

pub(super) fn is_right((sample, class): &Labelled) -> bool {
    sample.prediction() == *class
}

/// A class whose samples the model mostly gives to another one, whose own samples go elsewhere too.
/// A model that merely confuses the two would get those of the second right.
fn mixed_up<'a>(labelled: &[Labelled<'a>], count: usize) -> Option<Labelled<'a>> {
    let mut answers = vec![BTreeMap::<usize, usize>::new(); count];
    let mut given = vec![0; count];
    for (sample, class) in labelled {
        *answers[*class].entry(sample.prediction()).or_default() += 1;
        given[sample.prediction()] += 1;
    }
    let size = |class: usize| answers[class].values().sum::<usize>();
    let missed = |class: usize| {
        let right = answers[class].get(&class).copied().unwrap_or_default();
        size(class) >= FEWEST_TO_JUDGE && 10 * right <= size(class)
    };
    labelled.iter().find_map(|&(sample, class)| {
        let other = sample.prediction();
        let taken = answers[class][&other];
        let owned = 5 * taken >= 3 * size(class).max(given[other]);
        (owned && missed(class) && missed(other)).then_some((sample, other))
    })
}

/// A clause, if the answers agree with the labels no better than they would in any other order.
fn by_chance(labelled: &[Labelled], count: usize) -> Option<String> {
    let total = labelled.len() as f64;
    let mut shares = vec![[0.0; 2]; count];
    for (sample, class) in labelled {
        shares[*class][0] += 1.0 / total;
        shares[sample.prediction()][1] += 1.0 / total;
    }
    let classes: BTreeSet<usize> = labelled.iter().map(|labelled| labelled.1).collect();
    // Where one class dominates, even a good model is right about as often as chance.
    let chance = match classes.len() {
        1 => 0.0,
        _ => shares.iter().map(|[true_, given]| true_ * given).sum(),
    };
    let chance = f64::min(chance, 0.5).max(1.0 / count as f64);
    let accuracy = accuracy(labelled);
    let luck = (2.0 * (chance * (1.0 - chance) / total).sqrt()).min(0.25);
    (accuracy <= chance + luck).then(|| {
        let share = percent(accuracy);
        format!("{share} of the model's answers are right, which is no better than chance")
    })
}

pub fn accuracy(labelled: &[Labelled]) -> f64 {
    mean(
        labelled
            .iter()
            .map(|labelled| f64::from(is_right(labelled))),
    )
}

/// `None` where no sample is labelled.
pub fn quality(labelled: &[Labelled]) -> Option<Quality> {
    let truth = |(sample, class): &Labelled| f64::from(sample.summary[*class]);
    let brier = |labelled: &Labelled| {
        let squares = labelled.0.summary.iter().map(|&p| f64::from(p).powi(2));
        (squares.sum::<f64>() - 2.0 * truth(labelled) + 1.0).max(0.0)
    };
    let mut excess = [0.0; CALIBRATION_BINS];
    for it in labelled {
        let confidence = f64::from(it.0.confidence());
        let bin = ((confidence * CALIBRATION_BINS as f64) as usize).min(CALIBRATION_BINS - 1);
        excess[bin] += confidence - f64::from(is_right(it));
    }
    (!labelled.is_empty()).then(|| Quality {
        labelled: labelled.len(),
        accuracy: accuracy(labelled),
        nll: mean((labelled.iter()).map(|labelled| -truth(labelled).max(LEAST_PROBABILITY).ln())),
        brier: mean(labelled.iter().map(brier)),
        ece: excess.iter().map(|gap| gap.abs()).sum::<f64>() / labelled.len() as f64,
    })
}
