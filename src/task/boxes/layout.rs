//! Tells a detector's layout from its outputs.

use std::sync::Arc;

use super::decode::{Decoder, Frame, Scores, Source};
use crate::modality::{Config, Habit};
use crate::model::{Ending, Output, Outputs, Reading};
use crate::words::percent;

/// Where nothing names the classes of finished rows, so many are counted by class.
const UNNAMED_CLASSES: usize = 100;
/// Ultralytics' threshold, which also serves where the maker is not known, and that of transformers.
const USUAL_CONFIDENCE: f32 = 0.25;
const DETR_CONFIDENCE: f32 = 0.5;
/// With more candidates than this, a model leaves it to its user to drop those that overlap.
const MOST_QUERIES: usize = 1_000;
/// DETR and YOLOS have 100 queries and a softmax. Their successors have 300 or more, and sigmoids.
const FEWEST_SIGMOID_QUERIES: usize = 200;

const SCORE_NAMES: [&str; 6] = ["logit", "score", "conf", "prob", "cls", "class"];

pub struct Detector {
    pub reading: Reading,
    /// A clause that names the layout and the threshold.
    pub reason: String,
    pub habit: Habit,
}

struct Search<'a> {
    outputs: &'a Outputs,
    config: &'a Config,
    /// How many classes are named.
    named: usize,
    size: [usize; 2],
    /// Something else says that this is a detector.
    stated: bool,
}

/// Unless it is `stated` to be one, only a layout that other models do not have counts.
pub fn detector(outputs: &Outputs, config: &Config, stated: bool) -> Option<Detector> {
    let (named, size) = (config.classes().len(), outputs.image()?);
    let search = Search {
        outputs,
        config,
        named,
        size,
        stated,
    };
    search
        .finished()
        .or_else(|| search.paired())
        .or_else(|| search.single())
}

/// The sizes of an output, without the batch and without axes of length 1.
fn sizes(output: &Output) -> Option<Vec<usize>> {
    let sizes = output.shape.iter().skip(1).filter(|&&size| size != Some(1));
    sizes.copied().collect()
}

impl Search<'_> {
    fn decoder(&self, scores: Scores, source: Source) -> Decoder {
        Decoder {
            scores,
            source,
            frame: Frame::Unknown,
            classes: if self.named > 0 {
                self.named
            } else {
                UNNAMED_CLASSES
            },
            least: USUAL_CONFIDENCE,
            overlap: None,
            size: self.size,
        }
    }

    fn found(
        &self,
        decoder: Decoder,
        [main, channel_axis]: [usize; 2],
        others: &[usize],
        what: &str,
    ) -> Detector {
        let yolo = matches!(decoder.scores, Scores::AfterBox { .. }) && decoder.overlap.is_some();
        Detector {
            reason: format!(
                "{what}; objects count above {} confidence",
                percent(decoder.least.into())
            ),
            habit: if yolo { Habit::Yolo } else { Habit::Whole },
            reading: Reading {
                main,
                bare: false,
                channel_axis,
                others: others.into(),
                readout: Arc::new(decoder),
            },
        }
    }

    /// The graph picks the objects itself.
    fn finished(&self) -> Option<Detector> {
        let (all, suppression) = (&self.outputs.all, self.outputs.suppression);
        let find = |is: &dyn Fn(&Output) -> bool| {
            (0..all.len()).find(|&at| all[at].selected == suppression.is_some() && is(&all[at]))
        };
        let width = |output: &Output| output.shape.last().copied().flatten();
        let is_list = |output: &Output| output.shape.len() <= 2 && !output.is_called(&["num"]);
        let boxes = find(&|it| matches!(width(it), Some(4 | 5)) && it.shape.len() <= 3);
        let classes = find(&|it| {
            is_list(it) && it.is_called(&["label", "class"]) && !it.is_called(&["score", "prob"])
        });
        let scores = find(&|it| is_list(it) && it.is_called(&["score", "conf", "prob"]));
        let lists = boxes
            .zip(classes)
            .filter(|&(boxes, _)| scores.is_some() || width(&all[boxes]) == Some(5));
        let (source, others) = match lists {
            Some((boxes, classes)) => (
                Source::Lists,
                [boxes, classes].into_iter().chain(scores).collect(),
            ),
            None => (
                Source::Rows,
                vec![find(&|it| {
                    it.selected && width(it).is_none_or(|width| width >= 6)
                })?],
            ),
        };
        let frame = match suppression {
            Some(suppression) if suppression.centred => Frame::Centre,
            _ if all[others[0]].name == "detection_boxes" => Frame::Upright,
            _ => Frame::Unknown,
        };
        let decoder = Decoder {
            frame,
            ..self.decoder(Scores::Probabilities { first: 0 }, source)
        };
        let (main, what) = match suppression {
            Some(suppression) => (
                suppression.scores,
                "its graph has a non-maximum suppression",
            ),
            None => (scores?, "it gives boxes, their scores and their classes"),
        };
        Some(self.found(decoder, [main, 0], &others, what))
    }

    /// One output has the boxes, and another their scores.
    fn paired(&self) -> Option<Detector> {
        let all = &self.outputs.all;
        let real = || (0..all.len()).filter(|&at| all[at].real);
        // Scores of four classes have the shape of boxes.
        let mut named_first: Vec<usize> = real().collect();
        named_first.sort_by_key(|&at| {
            (
                !all[at].is_called(&["box", "loc"]),
                all[at].is_called(&SCORE_NAMES),
            )
        });
        let (boxes, count) = named_first
            .into_iter()
            .find_map(|at| match sizes(&all[at])?[..] {
                [count @ (5..), 4] | [4, count @ (5..)] => Some((at, count)),
                _ => None,
            })?;
        let others = real().filter(|&at| at != boxes);
        let others = others
            .filter(|&at| sizes(&all[at]).is_some_and(|it| it.len() <= 2 && it.contains(&count)));
        let main = others.min_by_key(|&at| !all[at].is_called(&SCORE_NAMES))?;
        let scores = &all[main];
        let along = scores.shape.iter().position(|&size| size == Some(count))?;
        let across = (1..scores.shape.len())
            .filter(|&axis| axis != along)
            .max_by_key(|&axis| scores.shape[axis]);
        let classes = across.map_or(Some(1), |axis| scores.shape[axis])?;
        let source = Source::Beside {
            axis: all[boxes].shape.iter().rposition(|&size| size == Some(4))?,
        };
        let usual = |scores| Decoder {
            classes,
            overlap: (count > MOST_QUERIES).then_some(0.45),
            ..self.decoder(scores, source)
        };
        let detr = |scores| Decoder {
            least: DETR_CONFIDENCE,
            frame: Frame::Centre,
            ..usual(scores)
        };
        let softmax = match self.config.word("model_type") {
            Some(kind) => ["detr", "yolos", "table-transformer"].contains(&kind),
            None if self.named > 0 => classes == self.named + 1,
            None => count < FEWEST_SIGMOID_QUERIES,
        };
        let logits = scores.ending == Ending::Plain && scores.is_called(&["logit"]);
        let (decoder, what) = match scores.ending {
            _ if logits && softmax && classes > 1 => (
                detr(Scores::Softmax),
                "it gives boxes and logits as DETR does",
            ),
            _ if logits => (
                detr(Scores::Sigmoids),
                "it gives boxes and logits as RT-DETR does",
            ),
            Ending::Softmax if classes > 1 => (
                usual(Scores::Probabilities { first: 1 }),
                "it gives boxes and scores, the first for the background",
            ),
            _ => (
                usual(Scores::Probabilities { first: 0 }),
                "it gives boxes and their scores",
            ),
        };
        Some(self.found(decoder, [main, across.unwrap_or(0)], &[boxes], what))
    }

    /// How many anchors each cell has, if YOLO's grids give this many candidates.
    fn anchors(&self, count: usize) -> Option<usize> {
        let cells = |stride: &usize| {
            self.size
                .map(|side| side.div_ceil(*stride))
                .iter()
                .product::<usize>()
        };
        let grids = [
            &[8, 16, 32][..],
            &[8, 16, 32, 64],
            &[4, 8, 16, 32],
            &[16, 32],
        ];
        let mut totals = grids
            .into_iter()
            .map(|strides| strides.iter().map(cells).sum::<usize>());
        totals.find_map(|total| [1, 3].into_iter().find(|anchors| anchors * total == count))
    }

    /// One output has a box and its scores in each row or column.
    fn single(&self) -> Option<Detector> {
        let all = &self.outputs.all;
        let (main, rows, columns) = (0..all.len()).find_map(|at| match all[at].shape[..] {
            [_, Some(rows), Some(columns)] if all[at].real => Some((at, rows, columns)),
            _ => None,
        })?;
        // The weights of the masks, or the joints, follow the scores.
        let masks = all
            .iter()
            .find(|output| output.shape.len() == 4)
            .and_then(|output| output.shape[1]);
        let extra = self.config.joint_values().or(masks).unwrap_or(0);
        let classes = |width: usize, first: usize| match self.named {
            0 => width
                .checked_sub(first + extra)
                .filter(|&classes| classes > 0),
            named => (first + named <= width).then_some(named),
        };
        let raw = |objectness, classes, overlap| Decoder {
            classes,
            overlap,
            frame: Frame::Centre,
            ..self.decoder(Scores::AfterBox { objectness }, Source::Main)
        };
        let finished =
            (rows <= MOST_QUERIES && self.anchors(rows) != Some(3)) && columns == 6 + extra;
        let queries =
            self.stated && rows <= MOST_QUERIES && self.named > 0 && columns == 4 + self.named;
        if finished && (self.stated || [100, 300].contains(&rows)) {
            let what = "each row of its output is a box, its confidence and its class";
            Some(self.found(
                self.decoder(Scores::Row, Source::Main),
                [main, 2],
                &[],
                what,
            ))
        } else if rows < columns && (self.stated || self.anchors(columns) == Some(1)) {
            let decoder = raw(false, classes(rows, 4)?, Some(0.7));
            Some(self.found(
                decoder,
                [main, 1],
                &[],
                "its output has the layout of YOLOv8 and YOLO11",
            ))
        } else if queries {
            let decoder = raw(false, self.named, None);
            Some(self.found(
                decoder,
                [main, 2],
                &[],
                "its output has the layout of RT-DETR",
            ))
        } else if self.stated || self.anchors(rows) == Some(3) {
            let decoder = raw(true, classes(columns, 5)?, Some(0.45));
            Some(self.found(
                decoder,
                [main, 2],
                &[],
                "its output has the layout of YOLOv5",
            ))
        } else {
            None
        }
    }
}
