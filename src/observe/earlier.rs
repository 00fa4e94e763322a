//! What still holds of observations that read every output as a classifier's, as those of profile
//! format 1 do. They have the usual output's mean over its positions, before any softmax or sigmoid.

use std::sync::Arc;

use ndarray::ArrayView3;

use crate::model::{Outputs, Readout};
use crate::observation::Observation;
use crate::options::TaskName;
use crate::task::Recognised;

#[derive(Default)]
pub(super) struct Earlier {
    /// Makes a summary of that mean, where it is enough.
    readout: Option<Arc<dyn Readout>>,
    task: TaskName,
    /// The embedding lies behind another output now.
    moved: bool,
}

impl Earlier {
    pub fn new(
        outputs: &Outputs,
        Recognised {
            recognition,
            reading,
            ..
        }: &Recognised,
    ) -> Self {
        let (task, usual) = (recognition.task, &outputs.all[outputs.usual()]);
        let moved = reading.main != outputs.usual();
        let enough = match task {
            TaskName::Classes | TaskName::Labels => {
                usual.positions().iter().all(|&size| size == Some(1))
            }
            TaskName::Numbers | TaskName::Embedding => {
                reading.bare && reading.channel_axis == usual.channel_axis
            }
            TaskName::Boxes | TaskName::Pixels | TaskName::Absent => false,
        };
        let readout = (enough && !moved).then(|| reading.readout.clone());
        Self {
            readout,
            task,
            moved,
        }
    }

    pub fn mend(&self, sample: &mut Observation) {
        let output = ArrayView3::from_shape((1, sample.output.len(), 1), &sample.output);
        let output = output.ok().filter(|output| !output.is_empty());
        let read =
            (self.readout.as_ref().zip(output)).map(|(readout, output)| readout.read(output, &[]));
        if self.task == TaskName::Classes
            && read
                .as_ref()
                .is_none_or(|read| read.output == sample.output)
        {
            return;
        }
        let read = read.unwrap_or_default();
        (sample.output, sample.summary) = (read.output, read.summary);
        sample.attribution.clear();
        sample.probe = None;
        if self.moved {
            sample.embedding.clear();
        }
    }

    /// For the report, where the outputs are lost.
    pub fn note(&self, profile: &str) -> Option<String> {
        (self.task != TaskName::Classes && self.readout.is_none()).then(|| {
            format!(
                "{profile} was saved by a release that read every model as a classifier. Its layers and properties were \
                 compared, and the model's predictions were not. Save it again for those."
            )
        })
    }
}
