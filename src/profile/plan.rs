//! What a job must observe, so that nothing is computed that no part of the report uses.

use serde::{Deserialize, Serialize};

use crate::Options;
use crate::modality::Recipe;
use crate::model::{Of, Settings};
use crate::options::Representation;

/// Of the images on the smaller side of a check, at least so many get a backward pass.
const ATTRIBUTED_IMAGES: usize = 40;

/// What a target is compared with.
#[derive(Debug, Clone, Copy)]
pub enum Against<'a> {
    /// The model's stored statistics.
    Nothing,
    /// Samples that the same job observes.
    Samples,
    /// A saved profile, by its plan.
    Profile(&'a Plan),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributions {
    pub of: Of,
    pub smoothgrad: Option<usize>,
}

/// What a saved profile holds only where the user asks for it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Keep {
    /// Attributions strengthen the test, and show the outlines of samples.
    pub with_attributions: bool,
    /// The rows of a table strengthen the test. Without them it has a histogram of each column.
    pub with_rows: bool,
    pub with_group_names: bool,
}

/// What a profile holds of rows of features.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Rows {
    /// Observations, like those of any other sample. Saving leaves out the features.
    #[default]
    Observed,
    /// Histograms alone.
    Tallied,
    /// Observations that keep their features.
    Kept,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    pub seed: u32,
    /// How many observations a profile keeps.
    pub subset: usize,
    /// How attributions are made, where the model needs its backward pass at all.
    pub attributions: Option<Attributions>,
    /// Observations hold their attributions. Otherwise only a look at a sample has one.
    pub attributed: bool,
    /// Only one observation in 2 to this power holds an attribution. The others have zeros.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub thinning: u32,
    /// The model multiplies in 16 bits where it can.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub narrow: bool,
    /// Observations hold their pixels.
    pub pixels: bool,
    /// Nothing will be tested, so observations leave out their properties.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub scores_only: bool,
    #[serde(default)]
    pub rows: Rows,
    /// Saving keeps the names of groups.
    #[serde(default)]
    pub group_names: bool,
    pub keep: Option<f64>,
    pub batch_size: Option<usize>,
}

fn is_zero(number: &u32) -> bool {
    *number == 0
}

impl Plan {
    /// For both sides of a check.
    pub fn check(options: &Options, against: Against) -> Self {
        let wanted = Self::wanted(options);
        let over_pixels = [
            Representation::Pixels,
            Representation::Pca,
            Representation::Srp,
        ];
        let pixels = over_pixels.into_iter().any(|on| options.asks_for(on));
        let (attributions, pixels) = match against {
            Against::Nothing => (None, false),
            Against::Samples => (wanted, pixels),
            Against::Profile(reference) => (
                wanted.filter(|_| reference.kept_attributions() == wanted),
                pixels && reference.pixels,
            ),
        };
        Self {
            seed: options.seed,
            subset: options.subset,
            attributions,
            attributed: attributions.is_some(),
            thinning: 0,
            narrow: true,
            pixels,
            scores_only: matches!(against, Against::Nothing),
            rows: Rows::Observed,
            group_names: false,
            keep: options.svd,
            batch_size: options.batch_size,
        }
    }

    /// With fewer backward passes for images, of which the smaller side has so many. They take nearly
    /// half of the time and add little power, unless the options ask for their test.
    pub fn thinned(self, images: usize, options: &Options) -> Self {
        let spare = self.attributed && !options.asks_for(Representation::Attribution);
        let times = images.min(self.subset) / ATTRIBUTED_IMAGES;
        Self {
            thinning: times.checked_ilog2().filter(|_| spare).unwrap_or(0),
            ..self
        }
    }

    /// In floats if a saved profile was, since a test of many samples could tell the two apart.
    pub fn beside(self, saved: Option<&Self>) -> Self {
        Self {
            narrow: self.narrow && saved.is_none_or(|saved| saved.narrow),
            ..self
        }
    }

    /// For a profile that will be saved.
    pub fn profile(options: &Options, keep: Keep) -> Self {
        Self {
            attributions: Self::wanted(options).filter(|_| keep.with_attributions),
            attributed: options.attributions && keep.with_attributions,
            rows: if keep.with_rows {
                Rows::Kept
            } else {
                Rows::Tallied
            },
            group_names: keep.with_group_names,
            ..Self::light(options)
        }
    }

    /// As it applies to the samples of a recipe.
    pub fn fitted(self, recipe: &Recipe) -> Self {
        let rows = if recipe.steps.traits().row {
            self.rows
        } else {
            Rows::Observed
        };
        Self {
            rows,
            attributed: self.attributed && rows != Rows::Tallied,
            ..self
        }
    }

    /// For jobs that observe many sets, and so leave out the backward pass.
    pub fn light(options: &Options) -> Self {
        Self {
            scores_only: false,
            ..Self::check(options, Against::Nothing)
        }
    }

    /// The same, with attributions on demand: for heatmaps, coloured tokens and FGSM.
    pub fn with_gradients(self, options: &Options) -> Self {
        let attributions = self.attributions.or(Self::wanted(options));
        Self {
            attributions,
            ..self
        }
    }

    /// What to build the model with.
    pub fn settings(&self) -> Settings {
        Settings {
            attribution: self.attributions.map(|attributions| attributions.of),
            keep: self.keep,
            narrow: self.narrow,
        }
    }

    /// How the attributions in observations were made.
    pub fn kept_attributions(&self) -> Option<Attributions> {
        self.attributions.filter(|_| self.attributed)
    }

    /// What keeps two profiles from being parts of one, as clauses for an error.
    pub(super) fn differences(&self, other: &Self) -> Vec<String> {
        let facts = |plan: &Self| {
            let or_none = |value: Option<String>| value.unwrap_or_else(|| "none".into());
            let held = |is: bool| String::from(if is { "kept" } else { "none" });
            let rows = match plan.rows {
                Rows::Observed => "of profile format 1",
                Rows::Tallied => "as histograms",
                Rows::Kept => "kept",
            };
            [
                ("seed", plan.seed.to_string()),
                ("subset", plan.subset.to_string()),
                ("attributions", held(plan.kept_attributions().is_some())),
                ("rows", rows.into()),
                ("group names", held(plan.group_names)),
                ("pixels", plan.pixels.to_string()),
                ("svd", or_none(plan.keep.map(|keep| keep.to_string()))),
                (
                    "batch size",
                    or_none(plan.batch_size.map(|n| n.to_string())),
                ),
            ]
        };
        let pairs = facts(self).into_iter().zip(facts(other));
        pairs
            .filter(|(ours, theirs)| ours != theirs)
            .map(|((what, ours), (_, theirs))| format!("{what} {ours} against {theirs}"))
            .collect()
    }

    fn wanted(options: &Options) -> Option<Attributions> {
        options.attributions.then_some(Attributions {
            of: options.of,
            smoothgrad: options.smoothgrad,
        })
    }
}

impl std::fmt::Display for Attributions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("of the ")?;
        self.of.serialize(&mut *f)?;
        match self.smoothgrad {
            Some(copies) => write!(f, " with SmoothGrad over {copies}"),
            None => Ok(()),
        }
    }
}
