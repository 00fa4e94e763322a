//! A detector's outputs to its objects, as its maker's own code would have them.

use ndarray::{ArrayD, ArrayView1, ArrayView3, ArrayViewMut3, Axis, s};

use super::summary::summarise;
use crate::model::{Marks, Of, Readout, Summarised};
use crate::stats::boxes::{Object, around, suppress};
use crate::task::classes::softmax;
use crate::task::labels::sigmoid;

const MOST_OBJECTS: usize = 300;
/// Boxes are shares of the image if most of their numbers are below this, and else pixels.
const SHARES_BELOW: f32 = 1.5;

/// How the numbers of one candidate in the main output give its confidence in each class.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scores {
    /// A box, perhaps the chance that it holds anything, then a probability for each class.
    AfterBox { objectness: bool },
    /// A box, the confidence, then the class.
    Row,
    /// Probabilities, of which those before `first` are the background's.
    Probabilities { first: usize },
    /// Logits of a softmax whose last class is the background.
    Softmax,
    /// Logits of sigmoids. A candidate can be an object of several classes.
    Sigmoids,
}

/// Where the objects are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Source {
    /// The candidates of the main output, each of which opens with its box.
    Main,
    /// The same, with their boxes in the one other output, along this axis.
    Beside { axis: usize },
    /// Finished rows in the one other output.
    Rows,
    /// Finished boxes, then classes, then confidences unless the boxes have them, each an output.
    Lists,
}

/// What the four numbers of a box are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Frame {
    Centre,
    /// Top, left, bottom, right.
    Upright,
    /// Corners if nearly all end after they begin, else centres.
    Unknown,
}

#[derive(Debug, Clone, Copy)]
pub struct Decoder {
    pub scores: Scores,
    pub source: Source,
    pub frame: Frame,
    /// How many are counted by class.
    pub classes: usize,
    /// An object's confidence is above this.
    pub least: f32,
    /// The overlap above which the less confident box is dropped, where that is left to us.
    pub overlap: Option<f32>,
    /// Of the input: height and width.
    pub size: [usize; 2],
}

/// A candidate's confidence in a class, and the place of the number that it mainly comes from.
#[derive(Clone, Copy)]
struct Claim {
    class: usize,
    confidence: f32,
    channel: usize,
}

fn four(values: ArrayView1<f32>) -> [f32; 4] {
    [0, 1, 2, 3].map(|at| values.get(at).copied().unwrap_or_default())
}

/// The rows of an output of any rank, along its last axis or along `axis`.
fn rows(output: &ArrayD<f32>, axis: Option<usize>) -> Vec<ArrayView1<'_, f32>> {
    let axis = axis
        .or(output.ndim().checked_sub(1))
        .filter(|_| !output.is_empty());
    axis.map_or_else(Vec::new, |axis| {
        output.lanes(Axis(axis)).into_iter().collect()
    })
}

impl Decoder {
    /// Calls `found` with the top class, or with each where a candidate can have several.
    fn claims(&self, candidate: ArrayView1<f32>, found: &mut dyn FnMut(Claim)) {
        let mut best = |values: ArrayView1<f32>, channel: usize, class: usize, factor: f32| {
            let top = values
                .iter()
                .enumerate()
                .reduce(|top, next| if next.1 > top.1 { next } else { top });
            if let Some((at, value)) = top {
                found(Claim {
                    class: class + at,
                    confidence: value * factor,
                    channel: channel + at,
                });
            }
        };
        match self.scores {
            Scores::AfterBox { objectness } => {
                let first = 4 + usize::from(objectness);
                let factor = if objectness { candidate[4] } else { 1.0 };
                best(
                    candidate.slice(s![first..first + self.classes]),
                    first,
                    0,
                    factor,
                );
            }
            Scores::Row => best(candidate.slice(s![4..5]), 4, candidate[5] as usize, 1.0),
            Scores::Probabilities { first } => {
                best(candidate.slice(s![first..]), first, first, 1.0)
            }
            Scores::Softmax => {
                let probabilities: Vec<f32> =
                    softmax(candidate).into_iter().map(|p| p as f32).collect();
                best(probabilities[..candidate.len() - 1].into(), 0, 0, 1.0);
            }
            Scores::Sigmoids => {
                for (class, &logit) in candidate.iter().enumerate() {
                    best((&[sigmoid(logit)][..]).into(), class, class, 1.0);
                }
            }
        }
    }

    /// Every box as the model states it, and the objects among them.
    fn candidates(
        &self,
        main: ArrayView3<f32>,
        others: &[ArrayD<f32>],
    ) -> (Vec<[f32; 4]>, Vec<Object>) {
        let (mut boxes, mut objects) = (Vec::new(), Vec::new());
        let mut add = |corners: [f32; 4], class: usize, confidence: f32| {
            objects.extend((confidence > self.least).then_some(Object {
                corners,
                class,
                confidence,
            }));
        };
        match (self.source, others) {
            (Source::Rows, [output]) => {
                for row in rows(output, None).into_iter().filter(|row| row.len() >= 6) {
                    // YOLOv7 gives the image's number, the box, the class and the confidence.
                    let (first, confidence) = if row.len() == 7 { (1, 6) } else { (0, 4) };
                    boxes.push(four(row.slice(s![first..])));
                    if first == 0 || row[0] == 0.0 {
                        add(boxes[boxes.len() - 1], row[5] as usize, row[confidence]);
                    }
                }
            }
            (Source::Lists, [places, classes, rest @ ..]) => {
                let mut confidences = rest.iter().flatten();
                for (row, &class) in rows(places, None).into_iter().zip(classes) {
                    boxes.push(four(row));
                    add(
                        four(row),
                        class as usize,
                        confidences.next().or(row.get(4)).map_or(0.0, |it| *it),
                    );
                }
            }
            _ => {
                boxes = match (self.source, others) {
                    (Source::Beside { axis }, [output]) => {
                        rows(output, Some(axis)).into_iter().map(four).collect()
                    }
                    _ => main.lanes(Axis(1)).into_iter().map(four).collect(),
                };
                for (candidate, &corners) in main.lanes(Axis(1)).into_iter().zip(&boxes) {
                    self.claims(candidate, &mut |claim| {
                        add(corners, claim.class, claim.confidence)
                    });
                }
            }
        }
        (boxes, objects)
    }

    fn objects(&self, main: ArrayView3<f32>, others: &[ArrayD<f32>]) -> Vec<Object> {
        let (mut boxes, mut objects) = self.candidates(main, others);
        boxes.retain(|numbers| *numbers != [0.0; 4]);
        let tenths = |holds: fn(&&[f32; 4]) -> bool| {
            10 * boxes.iter().filter(holds).count() / boxes.len().max(1)
        };
        let ordered = tenths(|[a, b, c, d]| c >= a && d >= b) >= 9;
        let [height, width] =
            match tenths(|numbers| numbers.iter().all(|number| *number < SHARES_BELOW)) {
                5.. => [1.0; 2],
                _ => self.size.map(|side| side as f32),
            };
        for object in &mut objects {
            let [left, top, right, bottom] = match (self.frame, object.corners) {
                (Frame::Upright, [top, left, bottom, right]) => [left, top, right, bottom],
                (Frame::Unknown, corners) if ordered => corners,
                (_, centre) => around(centre),
            };
            object.corners = [left / width, top / height, right / width, bottom / height];
        }
        let kept = suppress(
            &objects,
            self.overlap.unwrap_or(f32::INFINITY),
            MOST_OBJECTS.min(boxes.len()),
        );
        let inside = |object: Object| Object {
            corners: object.corners.map(|it| it.clamp(0.0, 1.0)),
            ..object
        };
        kept.into_iter()
            .map(|place| inside(objects[place]))
            .collect()
    }
}

impl Readout for Decoder {
    fn read(&self, main: ArrayView3<f32>, others: &[ArrayD<f32>]) -> Summarised {
        let objects = self.objects(main, others);
        let summary = summarise(&objects, self.classes);
        Summarised {
            output: summary.clone(),
            summary,
            marks: Marks::Objects(objects),
        }
    }

    /// Of the summed confidence of the candidates above the threshold, or else of the best one.
    fn seed(&self, main: ArrayView3<f32>, _: Of, mut gradient: ArrayViewMut3<f32>) -> f64 {
        let (mut above, mut best) = (Vec::new(), None::<(usize, Claim)>);
        for (place, candidate) in main.lanes(Axis(1)).into_iter().enumerate() {
            self.claims(candidate, &mut |claim| {
                if claim.confidence > self.least {
                    above.push((place, claim));
                } else if best.is_none_or(|(_, best)| claim.confidence > best.confidence) {
                    best = Some((place, claim));
                }
            });
        }
        above.extend(best.filter(|_| above.is_empty()));
        let after = main.len_of(Axis(2));
        for (
            place,
            Claim {
                confidence,
                channel,
                ..
            },
        ) in above
        {
            let lane = s![place / after, .., place % after];
            let (candidate, mut slopes) = (main.slice(lane), gradient.slice_mut(lane));
            match self.scores {
                Scores::AfterBox { objectness: true } => {
                    (slopes[4], slopes[channel]) = (candidate[channel], candidate[4])
                }
                Scores::Sigmoids => slopes[channel] = confidence * (1.0 - confidence),
                Scores::Softmax => {
                    for (slope, other) in slopes.iter_mut().zip(softmax(candidate)) {
                        *slope = if other < 1e-12 {
                            0.0
                        } else {
                            -confidence * other as f32
                        };
                    }
                    slopes[channel] += confidence;
                }
                _ => slopes[channel] = 1.0,
            }
        }
        1.0
    }
}
