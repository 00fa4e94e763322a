//! A repair, as a reader sees it.

use super::parts::{between, shown};
use crate::report::repair::Repair;
use crate::report::shown::{Column, Figure, Grid, Line, Tone};
use crate::words::{figure, percent, percents};

impl Repair {
    /// With `shown` made from all else.
    pub fn worded(self) -> Self {
        // What is left after a repair may be rounding alone.
        let score = |value: f64| figure((value * 1e6).round() / 1e6);
        let rows = self.layers.iter().map(|layer| {
            Line::named(&layer.name)
                .cell(
                    "changed",
                    String::from(if layer.changed { "new" } else { "kept" }),
                )
                .cell("before", score(layer.before))
                .cell("after", score(layer.after))
        });
        let columns = [
            Column::words("name", "Layer"),
            Column::words("changed", "Statistics"),
            Column::numbers("before", "Before"),
            Column::numbers("after", "After"),
        ];
        let hint = "The target's cosine score against each layer's statistics, before and after.";
        let tables = [("layers", Grid::new("Drift by depth", hint, &columns, rows))];
        let mut shown = match self.offered {
            true => shown(Tone::Clear, "Repaired".into(), tables, &self.not_run),
            false => shown(Tone::Open, "Not repaired".into(), tables, &self.not_run),
        };
        let names = [
            ("before", "Likely accuracy before"),
            ("after", "Likely accuracy after"),
        ];
        for (accuracy, (key, name)) in self.likely.iter().flatten().zip(names) {
            let range = between(accuracy.low, accuracy.high, percent);
            shown
                .figures
                .push(Figure::new(key, name, percent(accuracy.estimate), range));
        }
        shown
            .figures
            .extend(self.measured.map(percents).map(|[before, after]| {
                Figure::new(
                    "measured",
                    "Measured accuracy",
                    format!("{before} to {after}"),
                    "by the target's labels",
                )
            }));
        Self { shown, ..self }
    }
}
