//! A stress test, a ranking and a timeline, as a reader sees them.

use super::parts::{index_figure, p_figure, shown, status, tone};
use crate::report::ranking::{Purpose, Ranking, Rule};
use crate::report::scores::Baseline;
use crate::report::shown::{Column, Figure, Grid, Line, Tone};
use crate::report::stress::{Drift, Stress, StressPoint};
use crate::report::timeline::{Timeline, WindowState};
use crate::words::{capital, p_value, percent, thousandths};

fn drifted(name: impl Into<String>, drift: &Drift) -> Line {
    Line::named(name)
        .cell("samples", drift.samples.to_string())
        .cell("index", drift.index.map(thousandths))
        .cell("p", drift.p_value.map(p_value))
}

impl StressPoint {
    /// Beside the point of the clean samples.
    pub fn line(&self, clean: &Self, alpha: f64) -> Line {
        let (drift, quality) = (&self.drift, self.quality);
        let beside = |key, name, [now, before]: [f64; 2]| {
            Figure::new(
                key,
                name,
                percent(now),
                format!("{} when clean", percent(before)),
            )
        };
        let figures = [
            index_figure(drift.index, drift.interval),
            p_figure(drift.p_value, alpha),
            quality.zip(clean.quality).map(|(now, before)| {
                beside("accuracy", "Accuracy", [now.accuracy, before.accuracy])
            }),
            self.followed
                .as_ref()
                .zip(clean.followed.as_ref())
                .map(|(now, before)| {
                    Figure::new(
                        "followed",
                        &capital(&now.name),
                        now.measure.to_string(),
                        format!("{} when clean", before.measure),
                    )
                }),
            self.confidence
                .zip(clean.confidence)
                .map(|pair| beside("confidence", "Confidence", pair.into())),
        ];
        let (tone, finding) = status(drift.p_value.map(|p| p <= alpha), drift.level);
        let name = self
            .perturbation
            .map_or("none".into(), |change| change.shift.to_string());
        let row = drifted(name, drift)
            .finding(tone, finding)
            .cell(
                "strength",
                self.perturbation
                    .map(|change| change.shift.amount(change.strength)),
            )
            .cell(
                "followed",
                self.followed.as_ref().map(|it| it.measure.to_string()),
            )
            .cell("confidence", self.confidence.map(percent))
            .cell("accuracy", quality.map(|quality| percent(quality.accuracy)))
            .cell("nll", quality.map(|quality| thousandths(quality.nll)))
            .cell("brier", quality.map(|quality| thousandths(quality.brier)))
            .cell("ece", quality.map(|quality| thousandths(quality.ece)));
        Line {
            figures: figures.into_iter().flatten().collect(),
            ..row
        }
    }
}

impl Stress {
    /// With `shown` made from all else.
    pub fn worded(self) -> Self {
        let gist = capital(self.clean.gist().map_or("", |(name, _)| name));
        let points = [&self.clean]
            .into_iter()
            .chain(self.curves.iter().flat_map(|curve| &curve.points));
        let columns = [
            Column::words("name", "Shift"),
            Column::numbers("strength", "Strength"),
            Column::numbers("index", "Index"),
            Column::numbers("p", "p-value"),
            Column::words("finding", "Finding"),
            Column::numbers("followed", &gist),
            Column::numbers("confidence", "Confidence"),
            Column::numbers("accuracy", "Accuracy"),
            Column::numbers("nll", "NLL"),
            Column::numbers("brier", "Brier"),
            Column::numbers("ece", "ECE"),
        ];
        let points = Grid::new(
            "Points",
            "",
            &columns,
            points.map(|point| point.line(&self.clean, self.alpha)),
        );

        let curves = self.curves.iter().map(|curve| {
            let (end, amount) = (curve.points.last(), |strength| curve.shift.amount(strength));
            Line::named(curve.shift.to_string())
                .cell("mean", curve.mean().map(|mean| mean.to_string()))
                .cell("found", curve.found_at.map(amount))
                .cell("harmful", curve.harmful_at.map(amount))
                .cell(
                    "index",
                    end.and_then(|point| point.drift.index).map(thousandths),
                )
                .cell(
                    "accuracy",
                    end.and_then(|point| point.quality)
                        .map(|quality| percent(quality.accuracy)),
                )
        });
        let columns = [
            Column::words("name", "Perturbation"),
            Column::numbers(
                "mean",
                self.clean.quality.map_or(&gist, |_| "Mean accuracy"),
            ),
            Column::numbers("found", "Found from"),
            Column::numbers("harmful", "Costs 10 points from"),
            Column::numbers("index", "Index at the end"),
            Column::numbers("accuracy", "Accuracy at the end"),
        ];
        let hint = format!(
            "{} The {} over all strengths comes first. A dash means never, or not measured.",
            self.summary,
            if self.clean.followed.is_some() {
                "largest change in the mean"
            } else {
                "lowest mean"
            }
        );
        let curves = Grid::new("All perturbations", hint, &columns, curves);

        let tables = [("points", points), ("curves", curves)];
        let shown = shown(Tone::Open, "Stress test".into(), tables, &self.not_run);
        Self { shown, ..self }
    }
}

fn explained(rule: Rule, purpose: Purpose) -> &'static str {
    match rule {
        Rule::Accuracy => "By accuracy on the target's labels.",
        Rule::Logme => "By LogME: how well a new last layer could tell the target's labels apart.",
        Rule::Index if purpose == Purpose::FineTuning => "By drift index, lowest first.",
        Rule::Unranked if purpose == Purpose::FineTuning => {
            "In no order: the target has no labels, and no model has an index."
        }
        Rule::Agreement => {
            "By agreement with the models' vote on each sample, together with confidence and the drift index."
        }
        Rule::Index => "By drift index, lowest first, since no two models have the same classes.",
        Rule::Mixed => "By drift index, and among models with the same classes by agreement.",
        Rule::Confidence => {
            "By confidence, since no two models have the same classes and none has an index."
        }
        Rule::Unranked => {
            "In no order: no two models have the same classes, none has an index, and some have no confidence."
        }
    }
}

impl Ranking {
    /// With `shown` made from all else.
    pub fn worded(self) -> Self {
        let rows = self.models.iter().map(|model| {
            Line::named(&model.name)
                .cell("agreement", model.agreement.map(percent))
                .cell("index", model.index.map(thousandths))
                .cell("confidence", model.confidence.map(percent))
                .cell("sparsity", percent(model.sparsity))
                .cell("leep", model.leep.map(thousandths))
                .cell("logme", model.logme.map(thousandths))
                .cell("accuracy", model.accuracy.map(percent))
        });
        let columns = [
            Column::words("name", "Model"),
            Column::numbers("agreement", "Agreement"),
            Column::numbers("index", "Drift index"),
            Column::numbers("confidence", "Confidence"),
            Column::numbers("sparsity", "Sparsity (FSA)"),
            Column::numbers("leep", "LEEP"),
            Column::numbers("logme", "LogME"),
            Column::numbers("accuracy", "Accuracy"),
        ];
        let models = Grid::new(
            "Ranking",
            explained(self.rule, self.purpose),
            &columns,
            rows,
        );
        let best = self.models.first().map_or("none", |model| &model.name);
        let (tone, headline) = match self.rule {
            Rule::Unranked => (Tone::Open, "No ranking".into()),
            _ if self.tied > 0 => (Tone::Open, format!("Near tie, led by {best}")),
            _ => (Tone::Clear, format!("Best: {best}")),
        };
        let shown = shown(tone, headline, [("models", models)], &self.not_run);
        Self { shown, ..self }
    }
}

impl Timeline {
    /// With `shown` made from all else.
    pub fn worded(self) -> Self {
        let rows = self.windows.iter().map(|window| {
            let row = drifted(&window.name, &window.drift)
                .cell(
                    "accuracy",
                    window.accuracy.as_ref().map(|accuracy| accuracy.range()),
                )
                .cell("best", window.best.clone())
                .cell("why", window.cause.clone());
            match (window.state, window.drift.level) {
                (WindowState::Reference, _) => row.finding(Tone::Open, "Reference"),
                (WindowState::Untested, _) => row.finding(Tone::Open, "Not tested"),
                (WindowState::Quiet, _) => row.finding(Tone::Clear, "Quiet"),
                (WindowState::Alarm, None) => row.finding(Tone::High, "Alarm"),
                (WindowState::Alarm, Some(level)) => {
                    row.finding(tone(level), format!("Alarm: {level}"))
                }
            }
        });
        let columns = [
            Column::words("name", "Window"),
            Column::words("finding", "Finding"),
            Column::numbers("samples", "Samples"),
            Column::numbers("index", "Index"),
            Column::numbers("p", "p-value"),
            Column::numbers("accuracy", "Likely accuracy"),
            Column::words("best", "Best model"),
            Column::words("why", "Why"),
        ];
        let windows = Grid::new(
            "Windows",
            self.rule
                .map_or("", |rule| explained(rule, Purpose::Answers)),
            &columns,
            rows,
        );

        let (tone, headline) = match self.first_alarm.and_then(|first| self.windows.get(first)) {
            Some(window) => (Tone::High, format!("Alarm from {}", window.name)),
            None if self.answered => (Tone::Clear, "No alarm".into()),
            None => (Tone::Open, "No answer".into()),
        };
        let baseline = match self.baseline {
            Baseline::Stored => "the stored statistics",
            Baseline::Reference => "the reference",
        };
        let mut shown = shown(tone, headline, [("windows", windows)], &self.not_run);
        let index = format!("The index is the distance from {baseline}.");
        shown.facts.push(Figure::new("index", "Index", index, ""));
        if let Some(threshold) = self.windows.iter().find_map(|window| window.threshold) {
            let (p, alpha) = (p_value(threshold), percent(self.alpha));
            let rule = format!(
                "A window alarms at a p-value of {p} or less, so that at most {alpha} of clean streams do."
            );
            shown.facts.push(Figure::new("alarms", "Alarms", rule, ""));
        }
        Self { shown, ..self }
    }
}
