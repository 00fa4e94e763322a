//! LEEP, a measure of transferability.

use std::collections::BTreeMap;

use super::labels::LEAST_PROBABILITY;
use crate::observation::Observation;
use crate::stats::columns::mean;

/// The log expected empirical prediction (Nguyen et al.), if the samples have two labels or more.
/// The labels need not be the model's classes.
pub fn leep(samples: &[&Observation]) -> Option<f64> {
    let labelled: Vec<_> = (samples.iter())
        .filter_map(|sample| Some((sample.label.as_ref()?, &sample.summary)))
        .collect();
    let mut totals = vec![0.0; labelled.first()?.1.len()];
    let mut joint = BTreeMap::new();
    for (label, probabilities) in &labelled {
        let row = joint
            .entry(label)
            .or_insert_with(|| vec![0.0; totals.len()]);
        for ((sum, total), &p) in row.iter_mut().zip(&mut totals).zip(*probabilities) {
            *sum += f64::from(p);
            *total += f64::from(p);
        }
    }
    let likelihoods = labelled.iter().map(|(label, probabilities)| {
        let terms = joint[label].iter().zip(&totals).zip(*probabilities);
        let terms =
            terms.map(|((sum, total), &p)| f64::from(p) * sum / total.max(LEAST_PROBABILITY));
        terms.sum::<f64>().clamp(LEAST_PROBABILITY, 1.0).ln()
    });
    (joint.len() > 1).then(|| mean(likelihoods))
}
