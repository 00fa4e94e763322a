//! A vector with no classes and no confidence. A summary is the vector, averaged over any positions.

use std::collections::HashMap;

use ndarray::{Array2, ArrayD, ArrayView1, ArrayView3, ArrayViewMut3, Axis};

use super::figures::{Harm, Measure};
use super::interface::{Drifted, Effects, Task};
use super::numbers::{Numbers, channel_means};
use super::signs::{BY_BROKEN, BY_EMBEDDING, Sign, level, moderate_if};
use crate::model::{Of, Readout, Summarised};
use crate::observation::{Identity, Observation, Pooled};
use crate::stats::columns::mean;
use crate::stats::families::vectors;
use crate::stats::fusion::Family;
use crate::stats::splits::Splits;
use crate::words::figure;

/// As much as a classifier's class mix.
const WEIGHT: f64 = 3.0;

pub struct Embedding;

impl Readout for Embedding {
    fn read(&self, values: ArrayView3<f32>, others: &[ArrayD<f32>]) -> Summarised {
        Numbers.read(values, others)
    }

    /// Of the sum of the vector's absolute values. Its length is often fixed, and has no gradient then.
    fn seed(&self, values: ArrayView3<f32>, _: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        for (mut slopes, mean) in gradient.axis_iter_mut(Axis(1)).zip(channel_means(values)) {
            slopes.fill(mean.signum());
        }
        values.len_of(Axis(1)) as f64 / values.len() as f64
    }
}

fn cosine(a: &[f32], b: &[f32]) -> f64 {
    let [a, b] = [a, b].map(ArrayView1::from);
    f64::from(a.dot(&b)) / f64::from(a.dot(&a).sqrt() * b.dot(&b).sqrt()).max(f64::MIN_POSITIVE)
}

impl Task for Embedding {
    fn describe(&self, _: &Identity, _: &[f32]) -> String {
        String::new()
    }

    fn columns(&self, _: &Pooled) -> Option<Array2<f32>> {
        None
    }

    fn families(&self, pooled: &Pooled, splits: &Splits) -> Vec<(f64, Family)> {
        vec![(
            WEIGHT,
            vectors(pooled.matrix(|sample| &sample.summary), splits),
        )]
    }

    fn harm(&self, pooled: &Pooled, splits: &Splits, drifted: Option<Drifted>) -> Harm {
        let moved = Sign::of_embeddings(pooled.matrix(|sample| &sample.summary), splits);
        let broken = moderate_if(drifted.is_some_and(|drifted| drifted.broken));
        Harm {
            embedding_shift: moved.map(|sign| sign.size),
            ..Harm::by(&[(level(moved), BY_EMBEDDING), (broken, BY_BROKEN)])
        }
    }

    /// Whether that does harm depends on what the vectors are used for.
    fn effect(&self, found: Effects) -> Option<String> {
        let size = figure(found.harm.embedding_shift.filter(|&size| size > 0.0)?);
        Some(format!(
            "The model's embedding has moved by at least {size} standard deviations."
        ))
    }

    fn measure(
        &self,
        _: &Identity,
        samples: &[&Observation],
        clean: &[&Observation],
    ) -> Option<(String, Measure)> {
        let clean: HashMap<_, _> = clean
            .iter()
            .map(|it| (it.place.position, &it.summary))
            .collect();
        let pairs = samples
            .iter()
            .filter_map(|it| Some(cosine(&it.summary, clean.get(&it.place.position)?)));
        let cosines: Vec<f64> = pairs.collect();
        let measure = (!cosines.is_empty()).then(|| Measure {
            value: mean(cosines.into_iter()),
            share: false,
        })?;
        Some(("cosine to the clean embedding".into(), measure))
    }
}
