//! A class for each pixel. A summary is the mean confidence, then each class's share of the pixels.

use ndarray::{Array2, ArrayD, ArrayView2, ArrayView3, ArrayViewMut3, Axis, s};

use super::classes::{are_probabilities, top_class};
use super::gauged::{Gauge, Gauged, Kinds, Measured, first_few};
use super::interface::Answer;
use super::labels::sigmoid;
use crate::kernels::softmax_rows;
use crate::model::{Marks, Of, Readout, Summarised};
use crate::observation::Identity;
use crate::words::percent;

/// A class is in an image from this share of its pixels. Fewer are mostly stray.
const PRESENT: f32 = 0.001;

pub struct Pixels;

pub(super) struct Map {
    /// Height and width.
    pub size: [usize; 2],
    /// Each class has a sigmoid of its own, so a pixel may have several or none.
    pub independent: bool,
}

impl Map {
    /// The probabilities, a row for each pixel.
    fn probabilities(&self, logits: ArrayView3<f32>) -> Vec<f32> {
        let classes = logits.len_of(Axis(1));
        let rows = logits.permuted_axes([0, 2, 1]);
        let mut rows = rows
            .as_standard_layout()
            .into_owned()
            .into_raw_vec_and_offset()
            .0;
        if self.independent {
            rows.iter_mut().for_each(|value| *value = sigmoid(*value));
        } else if !rows.chunks(classes).all(are_probabilities) {
            softmax_rows(&mut rows, classes);
        }
        rows
    }
}

impl Readout for Map {
    fn read(&self, logits: ArrayView3<f32>, _: &[ArrayD<f32>]) -> Summarised {
        let classes = logits.len_of(Axis(1));
        let (mut counts, mut confidence) = (vec![0usize; classes], 0.0);
        let probabilities = self.probabilities(logits);
        let mask = probabilities.chunks(classes).map(|pixel| {
            let top = top_class(pixel);
            if self.independent {
                (counts.iter_mut().zip(pixel))
                    .for_each(|(count, &p)| *count += usize::from(p > 0.5));
                confidence += f64::from(pixel[top].max(1.0 - pixel[top]));
                return (pixel[top] > 0.5).then_some(top as u16);
            }
            counts[top] += 1;
            confidence += f64::from(pixel[top]);
            Some(top as u16)
        });
        let mask: Vec<Option<u16>> = mask.collect();
        let sums = [confidence]
            .into_iter()
            .chain(counts.iter().map(|&count| count as f64));
        let summary: Vec<f32> = sums.map(|sum| (sum / mask.len() as f64) as f32).collect();
        Summarised {
            output: summary[1..].into(),
            summary,
            marks: Array2::from_shape_vec(self.size, mask).map_or(Marks::None, Marks::Mask),
        }
    }

    /// Of the mean over the pixels for each one's own class.
    fn seed(&self, logits: ArrayView3<f32>, of: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        let (classes, probabilities) = (logits.len_of(Axis(1)), self.probabilities(logits));
        for (pixel, mut slopes) in probabilities
            .chunks(classes)
            .zip(gradient.lanes_mut(Axis(1)))
        {
            let top = top_class(pixel);
            let (p, sign) = (
                pixel[top],
                if self.independent && pixel[top] <= 0.5 {
                    -1.0
                } else {
                    1.0
                },
            );
            if of == Of::Logit {
                slopes[top] = sign;
                continue;
            }
            for (slope, other) in slopes.iter_mut().zip(pixel).filter(|_| !self.independent) {
                *slope = if *other < 1e-12 { 0.0 } else { -p * other };
            }
            slopes[top] = if p < 1e-12 { 0.0 } else { sign * p * (1.0 - p) };
        }
        classes as f64 / logits.len() as f64
    }
}

/// A lone mask is that of the last class that is named, since any other is the background.
fn name(identity: &Identity, class: usize, classes: usize) -> String {
    match classes {
        1 => identity
            .classes
            .last()
            .map_or("foreground", String::as_str)
            .into(),
        _ => identity.name("class", class),
    }
}

impl Gauged for Pixels {
    const PROPERTIES: &[&str] = &["class mix", "areas", "confidence"];
    const SUBJECT: &str = "the model's masks";

    fn measured(identity: &Identity, summaries: ArrayView2<f32>) -> Measured {
        let (amounts, confidence) = (summaries.slice(s![.., 1..]).to_owned(), summaries.column(0));
        let classes = amounts.ncols();
        Measured {
            gauges: vec![Gauge::confidence(
                confidence.iter().map(|&it| Some(it.into())).collect(),
            )],
            kinds: Some(Kinds {
                property: "class mix",
                lead: "The classes in the masks have changed",
                names: (0..classes)
                    .map(|class| name(identity, class, classes))
                    .collect(),
                present: amounts.mapv(|share| f32::from(share >= PRESENT)),
                amounts,
                areas: true,
                noun: "image",
            }),
        }
    }

    fn answer(summary: &[f32]) -> Answer {
        Answer {
            choice: 0,
            confidence: Some(summary[0]),
        }
    }

    fn describe(identity: &Identity, summary: &[f32]) -> String {
        let found = summary[1..]
            .iter()
            .enumerate()
            .filter(|(_, share)| **share >= PRESENT);
        let found = found.map(|(class, &share)| {
            (
                share,
                format!(
                    "{} {}",
                    name(identity, class, summary.len() - 1),
                    percent(share.into())
                ),
            )
        });
        first_few(found.collect(), "an empty mask")
    }

    fn class_name(identity: &Identity, class: usize, summary: &[f32]) -> String {
        name(identity, class, summary.len() - 1)
    }
}
