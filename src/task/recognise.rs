//! Which task a model has. Where the evidence is thin, it is the one that claims least.

use super::boxes::{Detector, detector};
use super::embedding::Embedding;
use super::labels::Labels;
use super::numbers::Numbers;
use super::{classes, pixels};
use crate::modality::{Config, Habit};
use crate::model::{Ending, Estimator, Output, Outputs, Port, Reading};
use crate::observation::Recognition;
use crate::options::TaskName;
use crate::words::{joined, listed};
use crate::{Error, Result};

const EMBEDDING_NAMES: [&str; 4] = ["embed", "hidden", "feature", "pooler"];
const CLASS_NAMES: [&str; 3] = ["logit", "prob", "class"];
/// Embeddings are at least this wide, in steps of half of it. Few sets of classes are.
const WIDE: usize = 64;
const MOST_PIXEL_CLASSES: usize = 256;

/// What may tell a model's task, beside its outputs.
pub struct Clues<'a> {
    pub config: &'a Config,
    /// By the user or by a saved profile.
    pub given: Option<Recognition>,
    /// Those of a few samples, where they come from a column or an array.
    pub labels: Vec<&'a str>,
}

pub struct Recognised {
    pub recognition: Recognition,
    pub reading: Reading,
    pub habit: Habit,
}

pub fn is_embedding_name(name: &str) -> bool {
    let name = name.to_lowercase();
    EMBEDDING_NAMES.iter().any(|part| name.contains(part))
}

pub fn recognise(outputs: &Outputs, clues: &Clues) -> Result<Recognised> {
    let config = clues.config;
    let given = clues.given.as_ref().map(|given| given.task);
    let stated = given == Some(TaskName::Boxes) || config.detects();
    // Rotated boxes are suppressed by another rule.
    let wanted = given.map_or(config.word("task") != Some("obb"), |task| {
        task == TaskName::Boxes
    });
    if let Some(Detector {
        reading,
        reason,
        habit,
    }) = detector(outputs, config, stated).filter(|_| wanted)
    {
        let recognition = clues.given.clone().unwrap_or(Recognition {
            task: TaskName::Boxes,
            reason,
        });
        return Ok(Recognised {
            recognition,
            reading,
            habit,
        });
    }
    let recognition = clues.given.clone().unwrap_or_else(|| {
        let (task, reason) = guess(outputs, clues);
        Recognition {
            task,
            reason: reason.into(),
        }
    });
    let reading = reading(recognition.task, outputs).ok_or_else(|| {
        let shape = |output: &Output| {
            let sizes = output
                .shape
                .iter()
                .map(|size| size.map_or("any".into(), |size| size.to_string()));
            joined(&sizes.collect::<Vec<_>>(), "×")
        };
        let shapes: Vec<String> = outputs.all.iter().map(shape).collect();
        let cause = format!(
            "outputs of shape {} cannot be read as {}",
            listed(&shapes),
            recognition.task
        );
        Error::new("--task", cause, "Leave it out, or give another")
    })?;
    let habit = match recognition.task {
        TaskName::Pixels => Habit::Whole,
        _ => Habit::Centre,
    };
    Ok(Recognised {
        recognition,
        reading,
        habit,
    })
}

/// The channel axis and the size of an output that is laid out like the image.
fn map(outputs: &Outputs, output: &Output) -> Option<(usize, [usize; 2])> {
    let image = outputs.image()?;
    match (&output.shape[..], &output.positions()[..]) {
        (&[_, Some(height), Some(width)], _)
            if [height, width] == image || output.is_called(&["depth", "mask"]) =>
        {
            Some((0, [height, width]))
        }
        ([_, _, _, _], &[Some(height @ 2..), Some(width @ 2..)]) => {
            Some((output.channel_axis, [height, width]))
        }
        _ => None,
    }
}

fn reading(task: TaskName, outputs: &Outputs) -> Option<Reading> {
    let main = outputs.usual();
    let (output, map) = (&outputs.all[main], map(outputs, &outputs.all[main]));
    let channel_axis = map.map_or(output.channel_axis, |map| map.0);
    Some(match task {
        TaskName::Classes => classes::reading(outputs),
        TaskName::Labels => Reading::bare(outputs, main, Labels),
        TaskName::Numbers => Reading {
            bare: output.ending == Ending::Plain,
            channel_axis,
            ..Reading::bare(outputs, main, Numbers)
        },
        TaskName::Pixels => {
            let lone = channel_axis == 0 || output.channels() == Some(1);
            let readout = pixels::Map {
                size: map?.1,
                independent: lone || output.ending == Ending::Sigmoid,
            };
            Reading {
                channel_axis,
                ..Reading::bare(outputs, main, readout)
            }
        }
        TaskName::Embedding => {
            let pooled = |output: &Output| {
                output.real && output.shape.len() == 2 && output.is_called(&["embed"])
            };
            let main = outputs.all.iter().position(pooled).unwrap_or(main);
            Reading::bare(outputs, main, Embedding)
        }
        TaskName::Boxes | TaskName::Absent => return None,
    })
}

fn guess(outputs: &Outputs, clues: &Clues) -> (TaskName, &'static str) {
    use TaskName::*;
    let (config, output) = (clues.config, &outputs.all[outputs.usual()]);
    let (named, width) = (config.classes().len(), output.channels().unwrap_or(0));
    if config.detects() || config.word("task") == Some("obb") || outputs.suppression.is_some() {
        return (Embedding, "it is a detector of a layout that is not read");
    }
    match (config.word("problem_type"), outputs.estimator) {
        (Some("regression"), _) => return (Numbers, "its configuration says so"),
        (Some("multi_label_classification"), _) => return (Labels, "its configuration says so"),
        (_, Some(Estimator::Regressor)) => return (Numbers, "its graph has a regressor"),
        (_, Some(Estimator::Classifier)) => return (Classes, "its graph has a classifier"),
        _ if output.ending == Ending::Plain
            && is_embedding_name(&output.name)
            && !output.is_called(&CLASS_NAMES) =>
        {
            return (Embedding, "its output is named as one");
        }
        _ => {}
    }
    if let Some((axis, [height, _])) = map(outputs, output) {
        let width = if axis == 0 { 1 } else { width };
        let marked = output.ending != Ending::Plain
            || output.is_called(&["logit", "seg", "mask"])
            || named == width
            || named == 2 && width == 1;
        let fine = outputs
            .image()
            .is_some_and(|[image, _]| 2 * height >= image);
        return match width {
            _ if marked && !output.is_called(&["depth", "heat"]) => {
                (Pixels, "it gives scores for each pixel")
            }
            1 | 3 => (
                Numbers,
                "it gives a picture, and nothing marks that as classes",
            ),
            ..=MOST_PIXEL_CLASSES if fine && !output.is_called(&["heat"]) => {
                (Pixels, "it gives several scores for each pixel")
            }
            _ => (Embedding, "it gives a feature map"),
        };
    }
    let single = output.positions().iter().all(|&size| size == Some(1));
    let image = outputs.image().is_some();
    let is_class = |label: &&str| {
        label.parse::<f64>().map_or(true, |n| {
            n.fract() == 0.0 && (0.0..width.max(2) as f64).contains(&n)
        })
    };
    let labelled = !clues.labels.is_empty() && clues.labels.iter().all(is_class);
    match output.ending {
        _ if image && !single => (Embedding, "it gives rows of numbers of no known layout"),
        Ending::Sigmoid if width > 1 => (Labels, "it ends in a sigmoid over several outputs"),
        Ending::Sigmoid => (Classes, "it ends in a sigmoid"),
        Ending::Softmax => (Classes, "it ends in a softmax"),
        Ending::Choice => (Classes, "it ends by choosing a class"),
        _ if named == 1 && width == 1 => (Numbers, "its configuration names a single output"),
        _ if named > 1 && named == width.max(2) => (Classes, "its files name its classes"),
        _ if output.is_called(&CLASS_NAMES) || width > 1 && output.is_called(&["score"]) => {
            (Classes, "its output is named as a classifier's")
        }
        _ if labelled && width % (WIDE / 2) != 0 => {
            (Classes, "the samples' labels fit its outputs")
        }
        _ if width >= WIDE && width % (WIDE / 2) == 0 => {
            (Embedding, "its output is wide and has no class names")
        }
        _ if width == 1 => (Numbers, "nothing marks its one output as a class"),
        _ if matches!(outputs.port, Port::Tensor { .. }) => {
            (Numbers, "nothing marks its outputs as classes")
        }
        _ => (Classes, "it gives a few scores, as a classifier does"),
    }
}
