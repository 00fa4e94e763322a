//! The flags that subcommands share, and how they become [`Options`].

use std::path::PathBuf;

use crate::Options;
use crate::data::{Columns, TextPer};
use crate::modality::{Fit, Interpolation, RecipeOptions, Scaling, Transparency};
use crate::model::Of;
use crate::{TaskName, TestName};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use serde::Serialize;
use serde::de::DeserializeOwned;
use strum::{EnumMessage, VariantArray};

/// Takes the names that an enum has in JSON, and lists them with their comments.
pub fn choice<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantArray + EnumMessage + Serialize + DeserializeOwned + Clone + Send + Sync,
{
    let values = T::VARIANTS
        .iter()
        .filter(|variant| variant.get_message().is_none())
        .filter_map(|variant| {
            let value =
                PossibleValue::new(serde_json::to_value(variant).ok()?.as_str()?.to_owned());
            Some(
                variant
                    .get_documentation()
                    .into_iter()
                    .fold(value, PossibleValue::help),
            )
        });
    PossibleValuesParser::new(values).try_map(|name| serde_json::from_value(name.into()))
}

/// How a model's samples are read.
#[derive(clap::Args)]
pub struct Reading {
    /// A companion of the model that does not lie beside it, such as a config.json
    #[arg(long, value_name = "FILE", help_heading = "Recipe")]
    pub companion: Vec<PathBuf>,
    /// What puts samples in groups: folder, a column, camera, day, none, or a pattern on the file
    /// name [default: subfolders that are not classes]
    #[arg(long, value_name = "NAME", help_heading = "Tests")]
    group: Option<String>,
    /// What the model's output means [default: it is recognised]
    #[arg(long, value_parser = choice::<TaskName>(), help_heading = "Recipe")]
    task: Option<TaskName>,
    #[command(flatten)]
    recipe: RecipeFlags,
    #[command(flatten)]
    columns: ColumnFlags,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Recipe")]
struct RecipeFlags {
    /// Height and width that the model gets, or one number for a square
    #[arg(long, value_name = "H[,W]", value_delimiter = ',')]
    size: Option<Vec<usize>>,
    /// The share of each side that the centre crop keeps
    #[arg(long, value_name = "SHARE")]
    crop: Option<f64>,
    /// How an image is fitted before the crop
    #[arg(long, value_parser = choice::<Fit>())]
    fit: Option<Fit>,
    /// The filter for resizing, as in Pillow
    #[arg(long, value_name = "FILTER", value_parser = choice::<Interpolation>())]
    interpolation: Option<Interpolation>,
    /// A usual mean and standard deviation, by name
    #[arg(long, value_parser = choice::<Scaling>())]
    scaling: Option<Scaling>,
    /// Subtracted from pixel/255: one number, or one for each channel
    #[arg(long, value_delimiter = ',', allow_negative_numbers = true)]
    mean: Option<Vec<f32>>,
    /// Divides what is left: one number, or one for each channel
    #[arg(long, value_delimiter = ',')]
    std: Option<Vec<f32>>,
    /// The model takes blue first
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    bgr: Option<bool>,
    /// What becomes of an image's transparency
    #[arg(long, value_parser = choice::<Transparency>())]
    transparency: Option<Transparency>,
    /// The stored value that counts as white in images of more than 8 bits [default: the greatest of their type]
    #[arg(long, value_name = "VALUE")]
    white: Option<f32>,
    /// Longer texts are cut to this many tokens
    #[arg(long, value_name = "N")]
    max_tokens: Option<usize>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Tables")]
struct ColumnFlags {
    /// The column that holds the texts
    #[arg(long, value_name = "NAME")]
    text_column: Option<String>,
    /// The column that holds the second text of each pair, or none
    #[arg(long, value_name = "NAME")]
    pair_column: Option<String>,
    /// The column that holds the classes
    #[arg(long, value_name = "NAME")]
    label_column: Option<String>,
    /// The column that holds each sample's date or time
    #[arg(long, value_name = "NAME")]
    time_column: Option<String>,
    /// The columns to compare, or those that hold the model's features, in its order
    #[arg(long, value_name = "NAME,…", value_delimiter = ',')]
    feature_columns: Option<Vec<String>>,
    /// What one text of a .txt file is [default: a file where there are 10 or more small ones]
    #[arg(long, value_parser = choice::<TextPer>())]
    text_per: Option<TextPer>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Attributions")]
pub struct Attributing {
    /// The scale on which to explain a class, a label or a pixel
    #[arg(long, default_value = "probability", value_parser = choice::<Of>())]
    of: Of,
    /// Average each attribution over this many noisy copies of the sample
    #[arg(long, value_name = "N")]
    smoothgrad: Option<usize>,
}

/// What is kept of the samples.
#[derive(clap::Args)]
#[command(next_help_heading = "Scores")]
pub struct Observing {
    /// Refine the scores by keeping this share of each layer's rank
    #[arg(long, value_name = "KEEP")]
    svd: Option<f64>,
    /// Average the scores over mini-batches of this size, in name order
    #[arg(long, value_name = "N")]
    batch_size: Option<usize>,
    /// Decides every random draw
    #[arg(long, value_name = "N", default_value_t = Options::default().seed, help_heading = "Tests")]
    seed: u32,
    /// How many samples of each side the tests use at most
    #[arg(long, value_name = "N", default_value_t = Options::default().subset, help_heading = "Tests")]
    subset: usize,
    /// An ONNX model whose output the tests mmd:encoder and ks:encoder compare
    #[arg(long, value_name = "MODEL", help_heading = "Tests")]
    pub encoder: Option<PathBuf>,
}

/// How two sets are compared.
#[derive(clap::Args)]
#[command(next_help_heading = "Tests")]
pub struct Testing {
    /// Add a test: mmd: or ks: and attribution, softmax, embedding, pixels, pca, srp, properties or encoder
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    test: Vec<TestName>,
    /// The accepted rate of false alarms
    #[arg(long, default_value_t = Options::default().alpha)]
    alpha: f64,
    /// How many permutations a p-value comes from [default: 999, or as many as --alpha needs]
    #[arg(long, value_name = "N")]
    permutations: Option<usize>,
    /// Leave out the backward pass, which takes most of the time
    #[arg(long, help_heading = "Attributions")]
    no_attributions: bool,
    /// A layer's weight in the model's score. Others have 1
    #[arg(long, value_name = "LAYER=WEIGHT", value_parser = weight, help_heading = "Scores")]
    layer_weight: Vec<(String, f64)>,
}

/// For the commands that make many short checks.
#[derive(clap::Args)]
pub struct Deciding {
    /// Print the whole result as JSON
    #[arg(long)]
    pub json: bool,
    /// The accepted rate of false alarms: for each point of a stress test, or for a whole stream
    #[arg(long, default_value_t = Options::default().alpha)]
    alpha: f64,
    /// Decides every random draw
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u32,
    /// How many samples of a set or a window are used at most
    #[arg(long, value_name = "N", default_value_t = Options::default().subset)]
    subset: usize,
    #[command(flatten)]
    pub reading: Reading,
}

fn weight(text: &str) -> Result<(String, f64), &'static str> {
    let (layer, weight) = text.rsplit_once('=').unwrap_or_default();
    let weight = weight.parse().map_err(|_| "write it as layer1.0.bn1=0.5")?;
    Ok((layer.into(), weight))
}

/// A group of flags.
pub trait Flags {
    fn set(&self, options: &mut Options);
}

/// The options that some groups of flags give.
pub fn options(groups: &[&dyn Flags]) -> Options {
    let mut options = Options::default();
    groups.iter().for_each(|group| group.set(&mut options));
    options
}

impl Flags for Reading {
    fn set(&self, options: &mut Options) {
        (options.group, options.task) = (self.group.clone(), self.task);
        let (recipe, columns) = (self.recipe.clone(), self.columns.clone());
        options.recipe = RecipeOptions {
            size: recipe.size,
            crop: recipe.crop,
            fit: recipe.fit,
            interpolation: recipe.interpolation,
            scaling: recipe.scaling,
            mean: recipe.mean,
            std: recipe.std,
            bgr: recipe.bgr,
            transparency: recipe.transparency,
            white: recipe.white,
            max_tokens: recipe.max_tokens,
        };
        options.columns = Columns {
            text_column: columns.text_column,
            pair_column: columns.pair_column,
            label_column: columns.label_column,
            time_column: columns.time_column,
            feature_columns: columns.feature_columns,
            text_per: columns.text_per,
        };
    }
}

impl Flags for Attributing {
    fn set(&self, options: &mut Options) {
        options.of = self.of;
        options.smoothgrad = self.smoothgrad;
    }
}

impl Flags for Observing {
    fn set(&self, options: &mut Options) {
        options.svd = self.svd;
        options.batch_size = self.batch_size;
        options.seed = self.seed;
        options.subset = self.subset;
    }
}

impl Flags for Deciding {
    fn set(&self, options: &mut Options) {
        self.reading.set(options);
        options.alpha = self.alpha;
        options.seed = self.seed;
        options.subset = self.subset;
    }
}

impl Flags for Testing {
    fn set(&self, options: &mut Options) {
        options.tests = self.test.clone();
        options.alpha = self.alpha;
        options.permutations = self.permutations;
        options.attributions = !self.no_attributions;
        options.layer_weights = self.layer_weight.iter().cloned().collect();
    }
}
