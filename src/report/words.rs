//! Words and figures that the terminal and the HTML report share.

use super::{Baseline, Report, Side, Verdict};

/// A number to three significant digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size if !(1e-4..1e6).contains(&size) => format!("{value:.1e}"),
        size => format!(
            "{value:.0$}",
            (2.0 - size.log10().floor()).max(0.0) as usize
        ),
    }
}

/// A share, with a decimal only where it would otherwise read as none.
pub fn percent(share: f64) -> String {
    let decimals = usize::from((0.0005..0.0095).contains(&share.abs()));
    format!("{:.decimals$}%", 100.0 * share)
}

pub fn p_value(p: f64) -> String {
    if p < 0.001 {
        format!("{p:.1e}")
    } else {
        format!("{p:.3}")
    }
}

impl Verdict {
    /// The verdict in a few words.
    pub fn headline(&self) -> String {
        match (self.answered, self.drift, self.level) {
            (false, ..) => "No answer".into(),
            (_, Some(true), Some(level)) => format!("Drift: {level}"),
            (_, Some(true), None) => "Drift".into(),
            (_, Some(false), _) => "No drift found".into(),
            (_, None, Some(_)) => "Close to the training data".into(),
            (_, None, None) => "No verdict".into(),
        }
    }
}

impl Side {
    fn describe(&self) -> String {
        let mut text = format!(
            "{} sample{}",
            self.used,
            if self.used == 1 { "" } else { "s" }
        );
        let tested = if self.tested == self.used {
            0
        } else {
            self.tested
        };
        for (count, what) in [
            (tested, "tested"),
            (self.duplicates, "duplicates"),
            (self.truncated, "truncated"),
            (self.skipped_count, "skipped"),
        ] {
            if count > 0 {
                text += &format!(", {count} {what}");
            }
        }
        text
    }
}

impl Report {
    /// The main figures: a name, a value and a remark on it.
    pub fn figures(&self) -> Vec<(&'static str, String, String)> {
        let between = |low: String, high: String| format!("95% interval {low} to {high}");
        let mut figures = Vec::new();
        if let Some(p) = self.verdict.p_value {
            figures.push((
                "p-value",
                p_value(p),
                format!("drift at {} or less", self.verdict.alpha),
            ));
        }
        if let Some((scores, index)) = self.scores.as_ref().and_then(|it| Some((it, it.index?))) {
            let interval = scores
                .interval
                .map(|it| between(format!("{:.3}", it.low), format!("{:.3}", it.high)));
            figures.push(("Index", format!("{index:.3}"), interval.unwrap_or_default()));
        }
        if let Some(it) = &self.accuracy {
            figures.push((
                "Likely accuracy",
                percent(it.estimate),
                format!(
                    "{}; {} on the reference",
                    between(percent(it.low), percent(it.high)),
                    percent(it.reference)
                ),
            ));
        }
        if let Some(measured) = self.accuracy.as_ref().and_then(|it| it.measured) {
            figures.push((
                "Accuracy",
                percent(measured),
                "by the target's own labels".into(),
            ));
        }
        if let Some(it) = self
            .affected
            .as_ref()
            .filter(|_| self.verdict.drift == Some(true))
        {
            figures.push((
                "Affected",
                percent(it.share),
                between(percent(it.low), percent(it.high)),
            ));
        }
        figures
    }

    /// What was checked, and how: a name and a line for each fact.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let model = &self.model;
        let layers = format!(
            "{} layers, {} with stored statistics",
            model.layers, model.stored_layers
        );
        let mut facts = vec![("Target", self.target.describe())];
        facts.extend(
            self.reference
                .iter()
                .map(|side| ("Reference", side.describe())),
        );
        facts.push(("Model", format!("{} ({layers})", model.name)));
        facts.push(("Recipe", self.recipe.to_string()));
        if let Some(it) = &self.scores {
            let [cosine, wasserstein, kl, z] = it.scores.all().map(figure);
            let baseline = match it.baseline {
                Baseline::Stored => "the stored statistics",
                Baseline::Reference => "the reference",
            };
            let refined = it
                .keep
                .map(|keep| format!(", refined at {keep}"))
                .unwrap_or_default();
            let scores = format!("cosine {cosine}, Wasserstein {wasserstein}, KL {kl}, z {z}");
            facts.push(("Scores", format!("{scores} (against {baseline}{refined})")));
        }
        if let Some(it) = self.accuracy.as_ref().and_then(|it| it.line.as_ref()) {
            let line = format!(
                "loss of accuracy = {:.3} + {} × cosine score, which alone would give {}",
                it.intercept,
                figure(it.slope),
                percent(it.estimate)
            );
            facts.push(("Line", line));
        }
        facts
    }

    /// The target and the reference, by those words.
    pub fn sides(&self) -> impl Iterator<Item = (&'static str, &Side)> {
        let reference = self.reference.iter().map(|side| ("reference", side));
        [("target", &self.target)].into_iter().chain(reference)
    }
}

impl super::Accuracy {
    /// The estimate with its interval.
    pub fn range(&self) -> String {
        let [estimate, low, high] = [self.estimate, self.low, self.high].map(percent);
        format!("{estimate} ({low} to {high})")
    }
}

impl super::Scores {
    pub const NAMES: [&str; 4] = ["cosine", "wasserstein", "kl", "z"];

    /// In the order of [`Self::NAMES`].
    pub fn all(&self) -> [f64; 4] {
        [self.cosine, self.wasserstein, self.kl, self.z]
    }
}
