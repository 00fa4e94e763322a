//! What every modality provides.

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

use ndarray::{Array2, ArrayD};

use super::config::Config;
use super::drawing::Drawing;
use super::options::RecipeOptions;
use crate::data::{Body, Origin, Raw};
use crate::evidence::{Evidence, Found, Mix};
use crate::model::{Input, Layer, Model, Moments, Port};
use crate::{Error, Result};

/// The steps of a recipe, which are also all that a profile knows of its kind of sample.
pub trait Modality {
    /// What one sample is called.
    fn noun(&self) -> &'static str;

    /// The shape of one input. For texts, the most tokens.
    fn shape(&self) -> Vec<usize>;

    /// Each step's name and value, in words.
    fn facts(&self) -> Vec<(&'static str, String)>;

    /// Further steps, each with whether it is the usual one, which goes without saying.
    fn details(&self) -> Vec<(&'static str, String, bool)> {
        Vec::new()
    }

    /// The options that give these steps again, for a form to start from.
    fn options(&self) -> RecipeOptions {
        RecipeOptions::default()
    }

    /// Steps may come from a saved file, so nothing in them is trusted. `subject` names them in an error.
    fn preparer(&self, subject: &str, config: &Config) -> Result<Box<dyn Prepare>>;

    /// Lets the model's stored statistics speak on what nothing has stated.
    fn judge(&mut self, _provenance: &mut Provenance, _trial: Trial) {}

    /// Takes over what was guessed for a saved profile, given in the options that would state it.
    fn adopt(&mut self, _guessed: RecipeOptions, _given: &RecipeOptions) {}

    /// The names of [`Content::properties`].
    fn properties(&self) -> Vec<&'static str>;

    /// Why a target differs, strongest first, with the mix of the model's answers in its place.
    fn causes(&self, evidence: &Evidence, mix: Option<Mix>) -> Causes;

    fn draw(&self, _sample: &Sample, _attribution: Option<&ArrayD<f32>>) -> Drawing {
        Drawing::default()
    }

    /// Inputs without any structure, whose score is the scale of the index.
    fn noise(&self) -> Vec<Input> {
        Vec::new()
    }

    /// A clause on what could have repeated one sample, by its properties and whether its copies
    /// follow each other.
    fn why_repeated(
        &self,
        _property: &dyn Fn(&str) -> Option<f64>,
        _in_a_row: bool,
    ) -> &'static str {
        ""
    }

    /// By the properties of a reference and a target whose samples are frames.
    fn view(&self, _properties: [Vec<&[f32]>; 2]) -> View {
        View::Varied
    }

    /// The names of the features, where an input is a row of them.
    fn columns(&self) -> &[String] {
        &[]
    }

    /// Rows of features as numbers that can be compared by their size.
    fn spread(&self, rows: Array2<f32>) -> Array2<f32> {
        rows
    }

    /// A row's cells that are numbers or flags, and so neither categories nor gaps.
    fn quantities(&self, _row: &[f32]) -> Vec<Option<f32>> {
        Vec::new()
    }

    fn traits(&self) -> Traits;

    /// What stands in for a model's layers where there is no model.
    fn layers(&self) -> Vec<Layer>;

    /// An input's moments in those layers, and a vector that stands for its content. Saved profiles
    /// hold both, so they are fixed.
    fn represent(&self, input: &Input) -> (Vec<Moments>, Vec<f32>);
}

/// Whether a reference is one view of a fixed camera.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum View {
    Varied,
    /// It is, and the target shows no fault of that camera.
    Steady,
    /// The target shows the one in this sentence.
    Faulty(&'static str),
}

/// What the analysis may rely on.
#[derive(Debug, Clone, Copy, Default)]
pub struct Traits {
    /// Samples may be frames of one scene, or near-copies.
    pub scenes: bool,
    /// Its properties are many enough to carry the verdict.
    pub rich: bool,
    /// A sample is a row of features, which have a meaning each.
    pub row: bool,
    /// A sample is words, and no array of numbers.
    pub words: bool,
    /// A sample is two texts.
    pub pairs: bool,
}

/// How images are usually prepared for a kind of model, where nothing says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Habit {
    /// A photo's centre is cropped.
    #[default]
    Centre,
    /// Nothing is cut off.
    Whole,
    /// As Ultralytics does it.
    Yolo,
    /// There is no model to suit.
    Bare,
}

/// Where a recipe came from.
#[derive(Debug, Clone, Default)]
pub struct Provenance {
    pub origin: String,
    pub guessed: bool,
    pub warning: Option<String>,
}

impl Provenance {
    pub fn stated(origin: impl Into<String>) -> Self {
        Self {
            origin: origin.into(),
            ..Self::default()
        }
    }

    /// Names the recipe in an error.
    pub fn subject(&self) -> String {
        format!("the recipe from {}", self.origin)
    }
}

/// A modality's steps for one model.
pub struct Resolved<S> {
    pub steps: S,
    pub provenance: Provenance,
    pub prepare: Box<dyn Prepare>,
}

impl<S: Modality> Resolved<S> {
    pub fn new(steps: S, provenance: Provenance, config: &Config) -> Result<Self> {
        Ok(Self {
            prepare: steps.preparer(&provenance.subject(), config)?,
            steps,
            provenance,
        })
    }
}

/// A built model, and samples to try a recipe on.
pub struct Trial<'a> {
    pub model: &'a Model,
    pub port: &'a Port,
    pub examples: Vec<Raw>,
    /// What the user has stated, which no guess may overrule.
    pub given: &'a RecipeOptions,
    /// They are taken to suit the model.
    pub trusted: bool,
}

pub struct Causes {
    pub found: Vec<Found>,
    /// The input is broken in a way that a model can be wrong about and stay sure.
    pub broken: bool,
}

impl From<Vec<Found>> for Causes {
    fn from(found: Vec<Found>) -> Self {
        let broken = false;
        Self { found, broken }
    }
}

/// Carries out a recipe.
pub trait Prepare: Send + Sync {
    /// An error concerns that sample alone, and has its name as the subject.
    fn prepare(&self, name: &str, body: Body) -> Result<Prepared>;
}

pub struct Prepared {
    pub hash: u128,
    pub input: Input,
    pub content: Arc<dyn Content>,
}

pub fn other_kind(name: &str) -> Error {
    let cause = "is not the kind of sample that the recipe takes";
    Error::new(
        name,
        cause,
        "Give one kind of data, and the kind that any model takes",
    )
}

/// Plain measurements by name. Saved profiles hold them, so a definition is fixed with its name.
pub type Properties = Vec<(&'static str, f32)>;

pub fn names_of(properties: Properties) -> Vec<&'static str> {
    properties.into_iter().map(|(name, _)| name).collect()
}

/// What a person would see of a sample.
pub trait Content: Any + Debug + Send + Sync {
    /// They need no model.
    fn properties(&self, input: &Input) -> Properties;

    /// In lower case.
    fn words(&self) -> &[String] {
        &[]
    }

    fn flaws(&self) -> Flaws {
        Flaws::default()
    }
}

/// What a sample lost on its way to the model, though it could be used.
#[derive(Debug, Clone, Copy, Default)]
pub struct Flaws {
    /// Its end did not fit into the input.
    pub truncated: bool,
    /// Some pixels hold no number, and count as 0.
    pub holed: bool,
}

/// A sample after the recipe.
#[derive(Debug, Clone)]
pub struct Sample {
    pub name: String,
    pub label: Option<String>,
    pub origin: Origin,
    /// Of the decoded content, so that neither the name nor the container changes it.
    pub hash: u128,
    pub input: Input,
    pub content: Arc<dyn Content>,
}

impl Sample {
    /// Its content, if that is of this kind.
    pub fn content<T: Content>(&self) -> Option<&T> {
        (self.content.as_ref() as &dyn Any).downcast_ref()
    }

    /// In the order of [`Modality::properties`].
    pub fn properties(&self) -> Vec<f32> {
        // Squares of huge inputs overflow.
        let finite = |(_, value): (_, f32)| if value.is_finite() { value } else { 0.0 };
        self.content
            .properties(&self.input)
            .into_iter()
            .map(finite)
            .collect()
    }
}
