//! The choices that a user can make, the same in every interface.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::{Columns, Grouping};
use crate::modality::RecipeOptions;
use crate::model::Of;
use crate::{Error, Result};

/// P-values are then whole thousandths.
const USUAL_PERMUTATIONS: usize = 999;
const MAX_PERMUTATIONS: usize = 100_000;
/// No p-value can be smaller.
const MIN_ALPHA: f64 = 1.0 / MAX_PERMUTATIONS as f64;
/// The tests work on matrices with a row and a column for each kept sample of both sides.
const MAX_SUBSET: usize = 5_000;
const MAX_SMOOTHGRAD: usize = 1_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// Decides which samples are kept, the permutations and every other random draw.
    pub seed: u32,
    /// The accepted rate of false alarms.
    pub alpha: f64,
    /// By default 999, or as many as let a p-value reach `alpha`.
    pub permutations: Option<usize>,
    /// How many samples of each side the tests use at most. Scores use all of them.
    pub subset: usize,
    /// How many of the most drifted samples a report lists.
    pub top: usize,
    pub attributions: bool,
    pub of: Of,
    /// Average each attribution over this many noisy copies of the sample.
    pub smoothgrad: Option<usize>,
    /// The share of the rank that SVD refinement keeps.
    pub svd: Option<f64>,
    /// Average the scores over mini-batches of this size, taken in name order.
    pub batch_size: Option<usize>,
    /// By layer name. A layer that is not named has weight 1.
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Record<string, number>"))]
    pub layer_weights: BTreeMap<String, f64>,
    /// Tests to report beside the verdict, such as `ks:properties`.
    #[cfg_attr(
        target_arch = "wasm32",
        tsify(type = "`${Method}:${Representation}`[]")
    )]
    pub tests: Vec<TestName>,
    /// What puts samples in groups: `folder`, a column, `camera`, `day`, `none`, or a pattern on the
    /// file name. By default, subfolders that are not classes do.
    pub group: Option<String>,
    /// What the model's output means. By default it is recognised.
    pub task: Option<TaskName>,
    pub recipe: RecipeOptions,
    pub columns: Columns,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: 0,
            alpha: 0.05,
            permutations: None,
            subset: 1_000,
            top: 24,
            attributions: true,
            of: Of::default(),
            smoothgrad: None,
            svd: None,
            batch_size: None,
            layer_weights: BTreeMap::new(),
            tests: Vec::new(),
            group: None,
            task: None,
            recipe: RecipeOptions::default(),
            columns: Columns::default(),
        }
    }
}

impl Options {
    /// Refuses values that would give no answer or a misleading one.
    pub fn validate(&self) -> Result<()> {
        let refuse = |option: &str, value: &dyn fmt::Display, wanted: &str| {
            let cause = format!("{value} is out of range");
            Err(Error::new(option, cause, format!("Give {wanted}")))
        };
        if !(MIN_ALPHA..1.0).contains(&self.alpha) {
            let wanted = format!("a share from {MIN_ALPHA} to below 1, such as 0.05");
            return refuse("alpha", &self.alpha, &wanted);
        }
        let fewest = self.fewest_permutations();
        if !(fewest..=MAX_PERMUTATIONS).contains(&self.permutations()) {
            let wanted = format!(
                "at most {MAX_PERMUTATIONS}, and at least {fewest} for a p-value to reach {}",
                self.alpha
            );
            return refuse("permutations", &self.permutations(), &wanted);
        }
        if !(2..=MAX_SUBSET).contains(&self.subset) {
            return refuse("subset", &self.subset, &format!("2 to {MAX_SUBSET}"));
        }
        if let Some(copies) = self.smoothgrad
            && !(1..=MAX_SMOOTHGRAD).contains(&copies)
        {
            return refuse("smoothgrad", &copies, &format!("1 to {MAX_SMOOTHGRAD}"));
        }
        if let Some(keep) = self.svd
            && !(keep > 0.0 && keep <= 1.0)
        {
            return refuse("svd", &keep, "a share above 0 and up to 1, such as 0.75");
        }
        self.grouping()?;
        if self.batch_size == Some(0) {
            return refuse("batch size", &0, "1 or more");
        }
        let usable = |weight: f64| weight.is_finite() && weight >= 0.0;
        match self.layer_weights.iter().find(|(_, w)| !usable(**w)) {
            Some((layer, weight)) => refuse(&format!("weight of {layer}"), weight, "0 or more"),
            None => Ok(()),
        }
    }

    pub fn grouping(&self) -> Result<Grouping> {
        Grouping::new(self.group.as_deref())
    }

    pub fn permutations(&self) -> usize {
        self.permutations
            .unwrap_or(USUAL_PERMUTATIONS.max(self.fewest_permutations()))
    }

    /// How many permutations let a p-value reach `alpha`.
    fn fewest_permutations(&self) -> usize {
        ((1.0 / self.alpha).ceil() as usize).saturating_sub(1)
    }

    /// Whether a named test needs this representation.
    pub fn asks_for(&self, representation: Representation) -> bool {
        self.tests.iter().any(|test| test.on == representation)
    }
}

/// What a model's output means.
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
pub enum TaskName {
    /// One class out of several
    #[default]
    Classes,
    /// Any number of labels
    Labels,
    /// Predicted quantities
    Numbers,
    /// Objects in an image
    Boxes,
    /// A class for each pixel
    Pixels,
    /// A vector with no classes
    Embedding,
    /// There is no model. It is no choice for a user
    #[strum(message = "hidden")]
    #[serde(rename = "none")]
    Absent,
}

impl fmt::Display for TaskName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Maximum mean discrepancy, by permutation.
    Mmd,
    /// Kolmogorov–Smirnov on each column, with the Bonferroni correction.
    Ks,
}

/// The view of a sample that a named test compares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Representation {
    Attribution,
    Softmax,
    Embedding,
    Pixels,
    Pca,
    Srp,
    Properties,
    Encoder,
}

/// A test that people know, spelt `mmd:softmax` or `ks:pca`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct TestName {
    pub method: Method,
    pub on: Representation,
}

impl FromStr for TestName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let lower = name.trim().to_lowercase();
        let parts: Vec<&str> = lower.split(':').collect();
        let (method, on) = serde_json::from_value(parts.into()).map_err(|_| {
            Error::new(
                name,
                "no test has this name",
                "Give mmd: or ks: and one of attribution, softmax, embedding, pixels, pca, srp, \
                 properties and encoder",
            )
        })?;
        Ok(Self { method, on })
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.method.serialize(&mut *f)?;
        f.write_str(":")?;
        self.on.serialize(f)
    }
}

impl TryFrom<String> for TestName {
    type Error = Error;

    fn try_from(name: String) -> Result<Self> {
        name.parse()
    }
}

impl From<TestName> for String {
    fn from(name: TestName) -> Self {
        name.to_string()
    }
}
