//! Words and figures that the terminal and the HTML report share.

use super::{Baseline, GroupDrift, Report, Side, Verdict};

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

/// A share, with a decimal only where it would otherwise read as none or as all.
pub fn percent(share: f64) -> String {
    let near = |distance: f64| (0.0005..0.0095).contains(&distance);
    let decimals = usize::from(near(share.abs()) || share >= 0.995 && near(1.0 - share));
    format!("{:.decimals$}%", 100.0 * share)
}

/// Two numbers with the fewest decimals, from `least`, at which they differ.
fn apart(pair: [f64; 2], least: usize) -> [String; 2] {
    let written = |decimals: usize| pair.map(|value| format!("{value:.decimals$}"));
    let differ = |texts: &[String; 2]| texts[0].parse::<f64>() != texts[1].parse::<f64>();
    (least..least + 12)
        .map(written)
        .find(differ)
        .unwrap_or_else(|| written(least))
}

/// Two [`figure`]s that show a change, with as many more digits as that takes.
pub fn figures(pair: [f64; 2]) -> [String; 2] {
    let short = pair.map(figure);
    if short[0].parse::<f64>() != short[1].parse::<f64>() {
        short
    } else {
        apart(pair, 0)
    }
}

/// The same for whole numbers.
pub fn wholes(pair: [f64; 2]) -> [String; 2] {
    apart(pair, 0)
}

/// The same for shares.
pub fn percents(pair: [f64; 2]) -> [String; 2] {
    let short = pair.map(percent);
    match short[0] == short[1] {
        true => apart(pair.map(|share| 100.0 * share), 0).map(|number| number + "%"),
        false => short,
    }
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

impl GroupDrift {
    /// Its finding in a word or two.
    pub fn headline(&self) -> String {
        match (self.drift, self.level) {
            (Some(true), Some(level)) => format!("drift: {level}"),
            (Some(false), _) => "no drift found".into(),
            _ => "not tested".into(),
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
            (
                self.units.filter(|&units| units < self.tested).unwrap_or(0),
                "units",
            ),
            (self.duplicates, "repeated"),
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
        if let Some(it) = self.accuracy.as_ref().filter(|it| it.is_informative()) {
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
    /// Whether the interval rules out enough for the estimate to mean something.
    pub fn is_informative(&self) -> bool {
        self.high - self.low < 0.8
    }

    /// The estimate with its interval.
    pub fn range(&self) -> String {
        if !self.is_informative() {
            return "unknown".into();
        }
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
