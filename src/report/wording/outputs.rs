//! What a check says of the model's outputs, in its task's terms.

use crate::evidence::Histograms;
use crate::options::TaskName;
use crate::report::check::Report;
use crate::report::shown::{Column, Figure, Grid, Line};
use crate::words::{percent, percents};

/// A line for each category of a chart.
pub(super) fn by_category(sides: &Histograms) -> Vec<Line> {
    let lines = sides.categories.iter().enumerate().map(|(at, name)| {
        let change = match [&sides.reference, &sides.target].map(|side| side.get(at).copied()) {
            [Some(old), Some(new)] if old == new => [old, new].map(percent).join(" to "),
            [Some(old), Some(new)] => percents([old, new]).join(" to "),
            [old, new] => new.or(old).map(percent).unwrap_or_default(),
        };
        Line::named(name).cell("change", change)
    });
    lines.collect()
}

impl Report {
    pub(super) fn predictions(&self) -> Grid {
        /// How many classes a line names.
        const NAMED: usize = 3;
        let rows = self.predictions.iter().map(|prediction| {
            let details = by_category(&prediction.histograms);
            let named = details
                .iter()
                .take(NAMED)
                .map(|it| format!("{} {}", it.get("name"), it.get("change")));
            let change = match (prediction.reference, prediction.target) {
                (Some(old), Some(new)) => format!("mean {old} to {new}"),
                (None, Some(new)) => format!("mean {new}"),
                (Some(old), None) => format!("mean {old} to none"),
                (None, None) => named.collect::<Vec<_>>().join(", "),
            };
            Line {
                details,
                ..Line::named(&prediction.name).cell("change", change)
            }
        });
        let compared = self
            .predictions
            .iter()
            .any(|it| !it.histograms.reference.is_empty());
        let columns = [
            Column::words("name", "Prediction"),
            Column::words(
                "change",
                if compared {
                    "Reference to target"
                } else {
                    "Target"
                },
            ),
        ];
        let reason = self.model.task_reason.as_ref();
        let hint = reason
            .map(|reason| format!("Its output is read as {}, since {reason}.", self.model.task));
        Grid::new(
            "What the model predicts",
            hint.unwrap_or_default(),
            &columns,
            rows,
        )
    }

    /// What the two colours of an attribution mean, as a key has it and as a sentence does.
    pub(super) fn heat(&self) -> [Figure; 2] {
        let (warm, cold, sentence) = match self.model.task {
            TaskName::Classes | TaskName::Pixels => (
                "For the prediction",
                "Against it",
                "Orange speaks for the prediction, and blue against it.",
            ),
            TaskName::Labels => (
                "For the top label",
                "Against it",
                "Orange speaks for the top label, and blue against it.",
            ),
            TaskName::Boxes => (
                "For the objects",
                "Against them",
                "Orange speaks for the objects, and blue against them.",
            ),
            TaskName::Numbers => (
                "Raises the first number",
                "Lowers it",
                "Orange raises the first number, and blue lowers it.",
            ),
            TaskName::Embedding | TaskName::Absent => (
                "Strengthens the embedding",
                "Weakens it",
                "Orange strengthens the embedding, and blue weakens it.",
            ),
        };
        [
            Figure::new("for", warm, sentence, ""),
            Figure::new("against", cold, "", ""),
        ]
    }
}
