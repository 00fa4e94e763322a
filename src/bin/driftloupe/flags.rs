//! The flags that subcommands share, and how they become [`Options`].

use std::path::PathBuf;

use driftloupe::data::{Columns, RecipeOptions};
use driftloupe::model::Of;
use driftloupe::{Options, Result, TestName};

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
    #[command(flatten)]
    recipe: RecipeOptions,
    #[command(flatten)]
    columns: Columns,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Attributions")]
pub struct Attributing {
    /// The number to explain, for the top class
    #[arg(long, default_value = "probability")]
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
    /// How many permutations a p-value comes from
    #[arg(long, value_name = "N", default_value_t = Options::default().permutations)]
    permutations: usize,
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

fn weight(text: &str) -> std::result::Result<(String, f64), &'static str> {
    let (layer, weight) = text.rsplit_once('=').unwrap_or_default();
    let weight = weight.parse().map_err(|_| "write it as layer1.0.bn1=0.5")?;
    Ok((layer.into(), weight))
}

/// A group of flags.
pub trait Flags {
    fn set(&self, options: &mut Options);
}

/// The validated options that some groups of flags give.
pub fn options(groups: &[&dyn Flags]) -> Result<Options> {
    let mut options = Options::default();
    groups.iter().for_each(|group| group.set(&mut options));
    options.validate()?;
    Ok(options)
}

impl Flags for Reading {
    fn set(&self, options: &mut Options) {
        options.group = self.group.clone();
        options.recipe = self.recipe.clone();
        options.columns = self.columns.clone();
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
        // These commands have no flag for them.
        options.permutations = options.permutations.max(options.fewest_permutations());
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
