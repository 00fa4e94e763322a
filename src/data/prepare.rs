//! Carries out a recipe.

use ndarray::{ArrayD, IxDyn};
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

use super::picture::{self, Decoded};
use super::recipe::{listed, spell};
use super::tokenizer::{self, Tokenizer};
use super::{
    Body, Content, ImageSteps, Input, Picture, Raw, Recipe, Sample, Steps, limits, resize,
};
use crate::{Error, Loss, Result};

pub struct Preparer {
    recipe: Recipe,
    tokenizer: Option<Tokenizer>,
}

impl Preparer {
    /// A recipe for texts needs the content of its `tokenizer.json`.
    pub fn new(recipe: Recipe, tokenizer: Option<&[u8]>) -> Result<Self> {
        let needed = matches!(recipe.steps, Steps::Text { .. });
        let tokenizer = needed.then(|| read_tokenizer(tokenizer)).transpose()?;
        Self::with_tokenizer(recipe, tokenizer)
    }

    /// A recipe may come from a saved file, so nothing in it is trusted.
    pub(super) fn with_tokenizer(recipe: Recipe, tokenizer: Option<Tokenizer>) -> Result<Self> {
        let refuse = |cause: String, remedy: &str| {
            Err(Error::new(
                format!("the recipe from {}", recipe.origin),
                cause,
                remedy,
            ))
        };
        let values = (recipe.shape().iter()).fold(1u64, |n, &side| n.saturating_mul(side as u64));
        limits::check_tensor("the recipe", values)?;
        if values == 0 {
            return refuse("has a size of 0".into(), "Give a size above 0");
        }
        match (&recipe.steps, &tokenizer) {
            (Steps::Image(steps), _) => {
                let (mean, std) = (&steps.mean, &steps.std);
                if !matches!((mean.len(), std.len()), (1, 1) | (3, 3)) {
                    let cause = format!("has {} means and {} deviations", mean.len(), std.len());
                    return refuse(cause, "Images have 1 or 3 channels; give others as .npy");
                }
                if !mean.iter().all(|m| m.is_finite())
                    || !std.iter().all(|s| (1e-9..1e9).contains(s))
                {
                    let cause = format!("has the mean {mean:?} and the standard deviation {std:?}");
                    return refuse(cause, "Give finite means and deviations above 0");
                }
                if !steps.resize.iter().all(|side| (1..=1 << 20).contains(side)) {
                    let cause = format!("resizes to {}", spell(&steps.resize));
                    return refuse(cause, "Give a usual size and crop");
                }
            }
            (
                Steps::Text {
                    tokenizer: hash,
                    max_tokens,
                },
                Some(tokenizer),
            ) => {
                if *hash != tokenizer.hash {
                    return refuse(
                        "has another tokenizer".into(),
                        "Use the same tokenizer.json",
                    );
                }
                let least = tokenizer.specials() + 1;
                if !(least..=limits::TOKENS).contains(max_tokens) {
                    let remedy = format!(
                        "Give --max-tokens from {least} to the limit of {}",
                        limits::TOKENS
                    );
                    return refuse(format!("cuts texts to {max_tokens} tokens"), &remedy);
                }
            }
            _ => {}
        }
        Ok(Self { recipe, tokenizer })
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// An error concerns that sample alone, and has its name as the subject.
    pub fn prepare(&self, raw: Raw) -> Result<Sample> {
        let Raw {
            name,
            label,
            origin,
            body,
        } = raw;
        let (hash, input, content) = match (body, &self.recipe.steps, &self.tokenizer) {
            (Body::Encoded(bytes), Steps::Image(steps), _) => {
                image(&name, picture::decode(&name, &bytes)?, steps)?
            }
            (Body::Pixels(pixels), Steps::Image(steps), _) if (1..=4).contains(&pixels.dim().2) => {
                picture::check_size(&name, pixels.dim().1 as u64, pixels.dim().0 as u64)?;
                image(&name, picture::on_white(pixels).into(), steps)?
            }
            (Body::Tensor(tensor), Steps::Image(_) | Steps::Tensor { .. }, _) => {
                self.tensor(&name, tensor)?
            }
            (Body::Row(names, values), Steps::Tensor { shape, columns }, _) => {
                self.tensor(&name, features(&name, &names, values, shape, columns)?)?
            }
            (Body::Text(text), Steps::Text { max_tokens, .. }, Some(tokenizer)) => {
                if text.len() as u64 > limits::TEXT_BYTES {
                    return Err(limits::too_large(
                        &name,
                        text.len() as u64,
                        limits::TEXT_BYTES,
                    ));
                }
                tokens(
                    &name,
                    Some(&text),
                    tokenizer.encode(&name, &text)?,
                    tokenizer,
                    *max_tokens,
                )?
            }
            (Body::Tokens(ids), Steps::Text { max_tokens, .. }, Some(tokenizer)) => {
                tokens(&name, None, tokenizer.unpadded(ids), tokenizer, *max_tokens)?
            }
            _ => {
                let cause = "is not the kind of sample that the model takes";
                return Err(Error::new(
                    name,
                    cause,
                    "Give the model its own kind of data",
                ));
            }
        };
        Ok(Sample {
            name,
            label,
            origin,
            hash,
            input,
            content,
        })
    }

    fn tensor(&self, name: &str, tensor: ArrayD<f32>) -> Result<Prepared> {
        let shape = self.recipe.shape();
        if tensor.shape() != shape {
            let (has, wanted) = (spell(tensor.shape()), spell(&shape));
            let cause = format!("has the shape {has}, where the model is set up for {wanted}");
            return Err(Error::new(name, cause, "Give all samples one shape"));
        }
        let standard = tensor.as_standard_layout();
        let values = standard.as_slice().unwrap_or_default();
        if !values
            .iter()
            .fold(true, |all, value| all & value.is_finite())
        {
            let error = Error::new(name, "holds NaN or infinity", "Fill in or drop such values");
            let gaps = (0..values.len()).filter(|&place| !values[place].is_finite());
            return Err(match self.recipe.is_row() {
                true => error.losing(Loss::Cells(gaps.map(|it| self.recipe.column(it)).collect())),
                false => error,
            });
        }
        let hash = xxh3_128(bytemuck::cast_slice(values));
        let pixels = self
            .recipe
            .image()
            .and_then(|steps| steps.pixels(tensor.view()));
        let content = pixels.map_or(Content::Numbers, |pixels| {
            let original = (pixels.dim().1 as u32, pixels.dim().0 as u32);
            Content::Image(Picture { pixels, original })
        });
        Ok((hash, Input::Tensor(tensor), content))
    }
}

/// A sample's hash, input and content.
type Prepared = (u128, Input, Content);

pub(super) fn read_tokenizer(json: Option<&[u8]>) -> Result<Tokenizer> {
    Tokenizer::read(json.ok_or_else(|| {
        let cause = "is missing, and the model takes text";
        Error::new(
            tokenizer::FILE,
            cause,
            "Put the model's tokenizer.json beside it",
        )
    })?)
}

fn image(name: &str, decoded: Decoded, steps: &ImageSteps) -> Result<Prepared> {
    let picture = resize::fit(decoded, steps)
        .ok_or_else(|| Error::new(name, "cannot be resized", "Save it at a more usual size"))?;
    let (width, height) = picture.original;
    let bytes = picture.pixels.as_slice().unwrap_or_default();
    let hash = xxh3_128_with_seed(bytes, u64::from(width) << 32 | u64::from(height));
    let input = Input::Tensor(steps.input(&picture.pixels));
    Ok((hash, input, Content::Image(picture)))
}

fn tokens(
    name: &str,
    source: Option<&str>,
    mut ids: Vec<u32>,
    tokenizer: &Tokenizer,
    limit: usize,
) -> Result<Prepared> {
    let bytes: Vec<u8> = ids.iter().flat_map(|id| id.to_le_bytes()).collect();
    let text = tokenizer.fit(name, source, &mut ids, limit)?;
    Ok((xxh3_128(&bytes), Input::Tokens(ids), Content::Text(text)))
}

/// A table's row in the model's order: by name where both sides have names, else as it stands.
pub(super) fn features(
    name: &str,
    names: &[String],
    mut values: Vec<f32>,
    shape: &[usize],
    wanted: &[String],
) -> Result<ArrayD<f32>> {
    let remedy = "Name the model's features in their order with --feature-columns";
    if !names.is_empty() && !wanted.is_empty() && names != wanted {
        let picked = wanted.iter().map(|column| {
            let at = names.iter().position(|name| name == column);
            at.and_then(|at| values.get(at).copied()).ok_or_else(|| {
                let cause = format!(
                    "has no column of numbers named \"{column}\" among {}",
                    listed(names)
                );
                Error::new(name, cause, "Give every table the same column names")
            })
        });
        values = picked.collect::<Result<_>>()?;
    }
    let count = values.len();
    ArrayD::from_shape_vec(IxDyn(shape), values).map_err(|_| {
        let names = if names.is_empty() {
            String::new()
        } else {
            format!(" ({})", listed(names))
        };
        let cause = format!(
            "has {count} columns of numbers{names}, but the model takes {}",
            spell(shape)
        );
        Error::new(name, cause, remedy)
    })
}
