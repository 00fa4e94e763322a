//! A check, as a reader sees it.

use super::outputs::by_category;
use super::parts::{between, index_figure, level_figure, p_figure, shown, status};
use crate::modality::Steps;
use crate::options::TaskName;
use crate::report::check::{Report, SideCounts};
use crate::report::scores::{Baseline, Normal, Scores};
use crate::report::shown::{Column, Figure, Grid, Line, Shown, Tone};
use crate::task::Accuracy;
use crate::words::{capital, count, figure, p_value, percent, sure, thousandths};

/// Each score's key, name and value.
fn each(scores: Scores) -> [(&'static str, &'static str, String); 4] {
    [
        ("cosine", "Cosine", figure(scores.cosine)),
        ("wasserstein", "Wasserstein", figure(scores.wasserstein)),
        ("kl", "KL", figure(scores.kl)),
        ("z", "z", figure(scores.z)),
    ]
}

fn scored(name: String, scores: Scores) -> Line {
    each(scores)
        .into_iter()
        .fold(Line::named(name), |row, (key, _, value)| {
            row.cell(key, value)
        })
}

fn likely(accuracy: &Accuracy) -> Option<Figure> {
    let (range, before) = (
        between(accuracy.low, accuracy.high, percent),
        percent(accuracy.reference),
    );
    let remark = format!("{range}; {before} on the reference");
    let figure = Figure::new(
        "estimate",
        "Likely accuracy",
        percent(accuracy.estimate),
        remark,
    );
    accuracy.is_informative().then_some(figure)
}

fn measured(accuracy: &Accuracy) -> Option<Figure> {
    Some(Figure::new(
        "measured",
        "Accuracy",
        percent(accuracy.measured?),
        "by the target's own labels",
    ))
}

fn counts(side: &SideCounts) -> String {
    let remarkable = [
        (
            Some(side.tested).filter(|&tested| tested != side.used),
            "tested",
        ),
        (side.units.filter(|&units| units < side.tested), "units"),
        (Some(side.duplicates), "repeated"),
        (Some(side.truncated), "truncated"),
        (Some(side.skipped_count), "skipped"),
    ];
    let mut text = count(side.used, "sample");
    for (number, what) in remarkable {
        if let Some(number @ 1..) = number {
            text += &format!(", {number} {what}");
        }
    }
    match &side.name {
        Some(name) => format!("{name}: {text}"),
        None => text,
    }
}

impl Report {
    /// With `shown` made from all else.
    pub fn worded(self) -> Self {
        let (tone, headline) = self.headline();
        let tables = [
            ("causes", self.causes()),
            ("predictions", self.predictions()),
            ("groups", self.groups()),
            ("kinds", self.kinds()),
            ("layers", self.layers()),
            ("samples", self.samples()),
            ("accuracy", self.accuracy()),
            ("tests", self.tests()),
            ("views", self.views()),
        ];
        let shown = Shown {
            figures: self.figures(),
            facts: self.facts(),
            ..shown(tone, headline, tables, &self.not_run)
        };
        Self { shown, ..self }
    }

    fn headline(&self) -> (Tone, String) {
        let close = self
            .scores
            .as_ref()
            .and_then(|scores| Some(scores.index? < scores.interval?.bands[0]));
        match self.verdict.drift {
            _ if !self.verdict.answered => (Tone::Open, "No answer".into()),
            None if close == Some(true) => (Tone::Open, "Close to the training data".into()),
            drift => status(drift, self.verdict.level),
        }
    }

    fn figures(&self) -> Vec<Figure> {
        let (verdict, accuracy) = (&self.verdict, self.accuracy.as_ref());
        let drifted = verdict.drift == Some(true);
        let affected = self.affected.as_ref().filter(|_| drifted);
        let mut sizes = self
            .reference
            .as_ref()
            .map_or("no reference".into(), |side| {
                format!("against {}", side.used)
            });
        if let skipped @ 1.. = self
            .sides()
            .map(|(_, side)| side.skipped_count)
            .fold(0, usize::saturating_add)
        {
            sizes += &format!(", {skipped} skipped");
        }
        let figures = [
            verdict
                .level
                .filter(|_| drifted)
                .map(|level| level_figure(level, verdict.sign.as_deref())),
            self.scores
                .as_ref()
                .and_then(|scores| index_figure(scores.index, scores.interval)),
            p_figure(verdict.p_value, verdict.alpha),
            accuracy.and_then(likely),
            accuracy.and_then(measured),
            affected.map(|part| {
                Figure::new(
                    "affected",
                    "Share affected",
                    percent(part.share),
                    between(part.low, part.high, percent),
                )
            }),
            Some(Figure::new(
                "samples",
                "Samples",
                self.target.used.to_string(),
                sizes,
            )),
        ];
        figures.into_iter().flatten().collect()
    }

    fn facts(&self) -> Vec<Figure> {
        let model = &self.model;
        let layers = format!(
            "{}, {} with stored statistics",
            count(model.layers, "layer"),
            model.stored_layers
        );
        let scores = self.scores.as_ref().map(|whole| {
            let scores = each(whole.scores).map(|(_, name, value)| format!("{name} {value}"));
            Figure::new(
                "scores",
                "Scores",
                scores.join(", "),
                format!("against {}", self.baseline()),
            )
        });
        let line = self
            .accuracy
            .as_ref()
            .and_then(|accuracy| accuracy.line.as_ref())
            .map(|line| {
                let equation = format!(
                    "loss of accuracy = {} + {} × cosine score",
                    thousandths(line.intercept),
                    figure(line.slope)
                );
                Figure::new(
                    "line",
                    "Line",
                    equation,
                    "fitted on changed copies of the reference; the likely accuracy does not use it",
                )
            });
        let weighted = self.layers.iter().filter(|layer| layer.weight != 1.0);
        let weights: Vec<String> = weighted
            .map(|layer| format!("{} {}", layer.name, layer.weight))
            .collect();
        let facts = [
            Some(Figure::new("target", "Target", counts(&self.target), "")),
            self.reference
                .as_ref()
                .map(|side| Figure::new("reference", "Reference", counts(side), "")),
            Some(match model.task {
                TaskName::Absent => {
                    Figure::new("model", "Model", "none", "so harm cannot be judged")
                }
                _ => Figure::new("model", "Model", &model.name, layers),
            }),
            model
                .task_reason
                .as_ref()
                .filter(|_| model.task != TaskName::Absent)
                .map(|reason| {
                    Figure::new(
                        "task",
                        "Task",
                        model.task.to_string(),
                        format!("since {reason}"),
                    )
                }),
            Some(Figure::new("recipe", "Recipe", self.recipe.to_string(), "")),
            (!weights.is_empty()).then(|| {
                Figure::new(
                    "weights",
                    "Layer weights",
                    weights.join(", "),
                    "any other has 1",
                )
            }),
            scores,
            line,
        ];
        facts.into_iter().flatten().collect()
    }

    /// What the scores are against.
    fn baseline(&self) -> String {
        let baseline = match self.scores.as_ref().map(|scores| scores.baseline) {
            Some(Baseline::Reference) => "the reference",
            _ => "the stored statistics",
        };
        match self.scores.as_ref().and_then(|scores| scores.keep) {
            Some(keep) => format!("{baseline}, keeping {} of the rank", percent(keep)),
            None => baseline.into(),
        }
    }

    fn causes(&self) -> Grid {
        let rows = self.causes.iter().map(|cause| Line {
            details: cause.histograms.iter().flat_map(by_category).collect(),
            ..Line::named(&cause.property).cell("why", cause.summary.clone())
        });
        let columns = [
            Column::words("name", "Cause"),
            Column::words("why", "What changed"),
        ];
        Grid::new(
            "Why",
            "What changed from the reference to the target, strongest first.",
            &columns,
            rows,
        )
    }

    fn groups(&self) -> Grid {
        let rows = self.groups.iter().map(|group| {
            let (tone, finding) = status(group.drift, group.level);
            Line::named(&group.name)
                .finding(tone, finding)
                .cell("samples", group.samples.to_string())
                .cell("index", group.index.map(thousandths))
                .cell("why", group.summary.clone())
        });
        let columns = [
            Column::words("name", "Group"),
            Column::words("finding", "Finding"),
            Column::numbers("samples", "Samples"),
            Column::numbers("index", "Index"),
            Column::words("why", "Why"),
        ];
        let hint = "Worst first. Each is compared with the same group of the reference, or else with all of it.";
        Grid::new("Groups", hint, &columns, rows)
    }

    fn kinds(&self) -> Grid {
        let kinds = self.contrast.iter().flat_map(|contrast| &contrast.kinds);
        let several = kinds.clone().count() > 1;
        let rows = kinds.enumerate().map(|(number, kind)| match several {
            true => Line::named(format!("Kind {}", number + 1))
                .cell("share", format!("{} of the target", percent(kind.share)))
                .cell("why", kind.summary.clone()),
            false => Line::named("Drifted"),
        });
        let columns = [
            Column::words("name", "Kind"),
            Column::numbers("share", "Share"),
            Column::words("why", "What changed"),
        ];
        let hint = match several {
            true => "The drifted samples differ from the reference in more than one way.",
            false => "Typical samples of the reference, and of the target's drifted part.",
        };
        Grid::new("What it looks like", hint, &columns, rows)
    }

    fn layers(&self) -> Grid {
        let normal =
            |normal: Normal| format!("{} ± {}", figure(normal.mean), figure(normal.deviation));
        let rows = self.layers.iter().map(|layer| {
            let channels = layer.channels.iter().map(|channel| {
                let change = format!(
                    "Expected {}, observed {}",
                    normal(channel.baseline),
                    normal(channel.observed)
                );
                scored(format!("Channel {}", channel.channel), channel.scores)
                    .cell("change", change)
            });
            Line {
                details: channels.collect(),
                ..scored(layer.name.clone(), layer.scores)
                    .cell("dead", layer.dead.to_string())
                    .cell("live", count(layer.live, "channel"))
            }
        });
        let (title, part) = match (self.model.task, &self.recipe.steps) {
            (TaskName::Absent, Steps::Image(_)) => ("Drift by scale", "scale"),
            (TaskName::Absent, Steps::Tensor(steps)) if !steps.natures.is_empty() => {
                ("Drift by column", "column")
            }
            // One part tells nothing that the index does not.
            (TaskName::Absent, _) => return Grid::new("", "", &[], []),
            _ => ("Drift by depth", "layer"),
        };
        let together = if part == "layer" {
            "The whole model scores"
        } else {
            "All together score"
        };
        let mut columns = vec![Column::words("name", &capital(part))];
        columns.extend(each(Scores::default()).map(|(key, name, _)| Column::numbers(key, name)));
        columns.extend((part == "layer").then(|| Column::numbers("dead", "Dead channels")));
        let whole = self.scores.iter().flat_map(|whole| each(whole.scores));
        let figures = whole.map(|(key, name, value)| {
            Figure::new(key, name, &value, format!("{together} {value}."))
        });
        Grid {
            figures: figures.collect(),
            ..Grid::new(
                title,
                format!("How far each {part} is from {}.", self.baseline()),
                &columns,
                rows,
            )
        }
    }

    fn samples(&self) -> Grid {
        let rows = self.samples.iter().map(|sample| {
            Line::named(&sample.id.name)
                .cell("score", figure(sample.score))
                .cell("group", sample.group.clone())
                .cell(
                    "answer",
                    Some(sure(&sample.prediction, sample.confidence)).filter(|it| !it.is_empty()),
                )
                .cell(
                    "nearest",
                    sample.nearest.as_ref().map(|nearest| nearest.name.clone()),
                )
        });
        let columns = [
            Column::words("name", "Sample"),
            Column::numbers("score", "Score"),
            Column::words("group", "Group"),
            Column::words("answer", "Prediction"),
            Column::words("nearest", "Nearest in the reference"),
        ];
        let nearest = self.samples.iter().any(|sample| sample.nearest.is_some());
        let hint = match (
            nearest,
            self.samples
                .iter()
                .any(|sample| !sample.prediction.is_empty()),
        ) {
            (true, true) => {
                "Each with its score, the reference sample most like it, and the model's prediction."
            }
            (true, false) => "Each with its score and the reference sample most like it.",
            (false, true) => "Each with its score and the model's prediction.",
            (false, false) => "Each with its score.",
        };
        let mut grid = Grid::new("Most drifted samples", hint, &columns, rows);
        grid.figures.extend(
            self.heat()
                .into_iter()
                .filter(|_| !self.samples.is_empty() && self.model.task != TaskName::Absent),
        );
        grid
    }

    /// Its rows are the points of the line.
    fn accuracy(&self) -> Grid {
        let accuracy = self.accuracy.as_ref();
        let line = accuracy.and_then(|accuracy| accuracy.line.as_ref());
        let rows = line.iter().flat_map(|line| &line.points).map(|point| {
            Line::named(format!(
                "{} at {}",
                point.shift,
                point.shift.amount(point.strength)
            ))
        });
        let figures = [
            accuracy.and_then(likely),
            accuracy.and_then(measured),
            line.map(|line| {
                Figure::new(
                    "line",
                    "By the line alone",
                    percent(line.estimate),
                    "for comparison: one score is a rough guide",
                )
            }),
        ];
        let summary = accuracy.map_or("", |accuracy| &accuracy.summary);
        Grid {
            figures: figures.into_iter().flatten().collect(),
            ..Grid::new("Accuracy without labels", summary, &[], rows)
        }
    }

    fn tests(&self) -> Grid {
        let rows = self.tests.iter().map(|test| {
            Line::named(&test.name)
                .cell("statistic", figure(test.statistic))
                .cell("p", p_value(test.p_value))
                .cell("drift", String::from(if test.drift { "Yes" } else { "No" }))
        });
        let columns = [
            Column::words("name", "Test"),
            Column::numbers("statistic", "Statistic"),
            Column::numbers("p", "p-value"),
            Column::numbers("drift", "Finds drift"),
        ];
        Grid::new(
            "Tests",
            "A small p-value means that chance alone rarely gives such a difference.",
            &columns,
            rows,
        )
    }

    fn views(&self) -> Grid {
        let rows = self.views.iter().map(|view| {
            Line::named(&view.name)
                .cell("share", percent(view.share))
                .cell("p", p_value(view.p_value))
        });
        let columns = [
            Column::words("name", "View"),
            Column::words("share", "Share of evidence"),
            Column::numbers("p", "p-value"),
        ];
        Grid::new("Views of the combined test", "", &columns, rows)
    }
}
