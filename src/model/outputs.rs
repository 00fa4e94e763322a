//! What a graph gives, and how a task says which part of that it reads.

use std::sync::Arc;

use ndarray::{Array2, ArrayD, ArrayView3, ArrayViewMut3};
use serde::{Deserialize, Serialize};

use super::port::Port;
use crate::stats::boxes::Object;

/// Output names that mark the main output, the most telling first.
const NAMES: [&str; 4] = ["logit", "score", "prob", "class"];

/// The scale on which an attribution explains a class, a label or a pixel.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Of {
    #[default]
    Probability,
    Logit,
}

/// The last step before an output.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Plain,
    Softmax,
    Sigmoid,
    /// The output is only the number of the top class, and is described by the scores behind it.
    Choice,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Output {
    /// In lower case.
    pub name: String,
    /// With the batch axis. `None` marks a length that depends on the sample.
    pub shape: Vec<Option<usize>>,
    pub ending: Ending,
    /// 0 where there is one number for each sample.
    pub channel_axis: usize,
    /// It is real numbers that depend on the sample, so it can be the main output.
    pub real: bool,
    /// It follows a non-maximum suppression in the graph.
    pub selected: bool,
}

impl Output {
    pub fn channels(&self) -> Option<usize> {
        match self.channel_axis {
            0 => Some(1),
            axis => self.shape[axis],
        }
    }

    /// The axes other than those of the batch and the channels.
    pub fn positions(&self) -> Vec<Option<usize>> {
        let axes = (1..self.shape.len()).filter(|&axis| axis != self.channel_axis);
        axes.map(|axis| self.shape[axis]).collect()
    }

    pub fn is_called(&self, parts: &[&str]) -> bool {
        parts.iter().any(|part| self.name.contains(part))
    }
}

/// What the operators of scikit-learn and its kin say of a model.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Estimator {
    Classifier,
    Regressor,
}

/// A non-maximum suppression in the graph.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Suppression {
    /// The output that has the confidence of the boxes before it.
    pub scores: usize,
    /// It takes boxes by their centres and sizes.
    pub centred: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Outputs {
    /// At least one is real.
    pub all: Vec<Output>,
    pub port: Port,
    /// Of one input.
    pub input: Vec<usize>,
    pub estimator: Option<Estimator>,
    pub suppression: Option<Suppression>,
}

impl Outputs {
    /// The real output that a classifier's scores would be in.
    pub fn usual(&self) -> usize {
        let rank = |&at: &usize| {
            let named = NAMES
                .iter()
                .position(|name| self.all[at].is_called(&[name]));
            named.unwrap_or(NAMES.len())
        };
        let real = (0..self.all.len()).filter(|&at| self.all[at].real);
        real.min_by_key(rank).unwrap_or_default()
    }

    /// The height and width of the input, if that is an image.
    pub fn image(&self) -> Option<[usize; 2]> {
        let Port::Image(port) = self.port else {
            return None;
        };
        self.input
            .get(usize::from(!port.channels_last)..)?
            .first_chunk()
            .copied()
    }
}

/// Which outputs are read, and by what.
#[derive(Clone)]
pub struct Reading {
    /// The real output that attributions start from.
    pub main: usize,
    /// It is read before its ending.
    pub bare: bool,
    pub channel_axis: usize,
    pub others: Vec<usize>,
    pub readout: Arc<dyn Readout>,
}

impl Reading {
    /// Of one output before its ending.
    pub fn bare(outputs: &Outputs, main: usize, readout: impl Readout + 'static) -> Self {
        Self {
            main,
            bare: true,
            channel_axis: outputs.all[main].channel_axis,
            others: Vec::new(),
            readout: Arc::new(readout),
        }
    }
}

/// What the outputs mean. The main one comes as positions × channels × positions, and is never empty.
pub trait Readout: Send + Sync {
    fn read(&self, main: ArrayView3<f32>, others: &[ArrayD<f32>]) -> Summarised;

    /// Writes the gradient of the number that is attributed, as values of order 1, and returns the
    /// factor that they lack. A saturated number would otherwise underflow on its way back.
    fn seed(&self, main: ArrayView3<f32>, of: Of, gradient: ArrayViewMut3<f32>) -> f64;
}

/// The outputs, in rows of one length for all samples.
#[derive(Default)]
pub struct Summarised {
    /// On the model's own scale.
    pub output: Vec<f32>,
    /// In the task's terms.
    pub summary: Vec<f32>,
    pub marks: Marks,
}

/// What a model found in an image, to be drawn on it.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Marks {
    #[default]
    None,
    /// Their corners are shares of the input's width and height.
    Objects(Vec<Object>),
    /// The class of each cell, where it has one.
    Mask(Array2<Option<u16>>),
}
