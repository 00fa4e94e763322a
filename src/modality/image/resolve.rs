//! Makes one recipe of the options, the model's files and the convention, in that order.

use super::decode::decode;
use super::statement::{Statement, statements};
use super::steps::ImageSteps;
use crate::data::{Body, Raw};
use crate::modality::config::Config;
use crate::modality::interface::Provenance;
use crate::modality::options::{Fit, Interpolation, RecipeOptions, Scaling};
use crate::model::ImagePort;
use crate::words::spell;
use crate::{Error, Result};

/// The mean and the standard deviation of each channel.
type Moments = (Vec<f32>, Vec<f32>);

const OPTIONS: &str = "the options";
const CONVENTION: &str = "convention";

pub(super) fn steps(
    config: &Config,
    port: &ImagePort,
    options: &RecipeOptions,
    examples: &[Raw],
) -> Result<(ImageSteps, Provenance)> {
    let mut sources = Sources::new(options, config)?;
    let shared = || shared_size(examples, port.channels_last);
    // Ready tensors cannot be resized, so they outrank a configuration.
    let ready = examples
        .iter()
        .all(|raw| matches!(raw.body, Body::Tensor(_)));
    let fixed = port
        .size
        .map(<[usize; 2]>::from)
        .or_else(|| ready.then(shared)?);
    let (size, resize) = sources.geometry(fixed, port.channels, shared)?;
    let ((mean, std), guessed) = sources.moments(port.channels, port.bytes)?;
    let caffe = options.scaling == Some(Scaling::Caffe);
    let steps = ImageSteps {
        resize,
        fit: sources.first(|stated| stated.fit).unwrap_or(Fit::Cover),
        interpolation: sources
            .first(|stated| stated.interpolation)
            .unwrap_or(Interpolation::Bicubic),
        size,
        mean,
        std,
        bgr: port.channels == 3 && sources.first(|stated| stated.bgr).unwrap_or(caffe),
        channels_last: port.channels_last,
    };
    let provenance = Provenance {
        guessed,
        ..Provenance::stated(sources.origin(guessed))
    };
    Ok((steps, provenance))
}

/// The height and width of ready tensors, or of small images that all have the same.
fn shared_size(examples: &[Raw], channels_last: bool) -> Option<[usize; 2]> {
    let small = |height: usize, width: usize| (height.max(width) <= 256).then_some([height, width]);
    let size = |raw: &Raw| match &raw.body {
        Body::Tensor(tensor) => {
            let sides = tensor.shape().get(usize::from(!channels_last)..)?;
            sides.first_chunk().copied()
        }
        Body::Pixels(pixels) => small(pixels.dim().0, pixels.dim().1),
        Body::Encoded(bytes) => {
            let (height, width, _) = decode("", bytes).ok()?.pixels.dim();
            small(height, width)
        }
        _ => None,
    };
    let first = size(examples.first()?)?;
    examples
        .iter()
        .all(|raw| size(raw) == Some(first))
        .then_some(first)
}

/// The statements in order of trust, and which of them have been used.
struct Sources {
    statements: Vec<(&'static str, Statement)>,
    used: [bool; 4],
}

impl Sources {
    fn new(options: &RecipeOptions, config: &Config) -> Result<Self> {
        let given = Statement {
            options: options.clone(),
            resize: None,
        };
        let mut statements = statements(config)?;
        statements.insert(0, (OPTIONS, given));
        Ok(Self {
            statements,
            used: [false; 4],
        })
    }

    fn find<T>(&mut self, read: impl Fn(&Statement) -> Option<T>) -> Option<(&'static str, T)> {
        let mut sources = self.statements.iter().zip(&mut self.used);
        sources.find_map(|((origin, statement), used)| {
            let value = read(statement)?;
            *used = true;
            Some((*origin, value))
        })
    }

    fn first<T>(&mut self, read: impl Fn(&RecipeOptions) -> Option<T>) -> Option<T> {
        self.find(|statement| read(&statement.options))
            .map(|(_, value)| value)
    }

    fn origin(&self, guessed: bool) -> String {
        let sources = self
            .statements
            .iter()
            .zip(self.used)
            .filter(|(_, used)| *used);
        let mut names: Vec<&str> = sources.map(|((origin, _), _)| *origin).collect();
        names.extend((guessed || names.is_empty()).then_some(CONVENTION));
        names.join(" and ")
    }

    /// The model's size and the box that images are fitted to.
    fn geometry(
        &mut self,
        fixed: Option<[usize; 2]>,
        channels: usize,
        shared: impl Fn() -> Option<[usize; 2]>,
    ) -> Result<([usize; 2], [usize; 2])> {
        let stated = match self.find(|statement| statement.options.size.clone()) {
            None => None,
            Some((origin, sides)) => match sides[..] {
                [side] => Some((origin, [side; 2])),
                [height, width] => Some((origin, [height, width])),
                _ => {
                    return Err(Error::new(
                        "--size",
                        "has more than two numbers",
                        "Give H or H,W",
                    ));
                }
            },
        };
        if let Some(((OPTIONS, asked), fixed)) = stated.zip(fixed).filter(|((_, a), b)| a != b) {
            let cause = format!(
                "is {}, but the model or its tensors fix it at {}",
                spell(&asked),
                spell(&fixed)
            );
            return Err(Error::new("--size", cause, "Leave it out"));
        }
        let binding = fixed.or(stated.map(|(_, size)| size));
        let from_data = if binding.is_none() { shared() } else { None };
        let size = binding.or(from_data).unwrap_or([224; 2]);

        let shares = self.find(
            |Statement { options, resize }| match (resize, &options.size) {
                (Some(resize), Some(size)) => {
                    Some([0, 1].map(|i| size[i] as f64 / (resize[i] as f64 + 1e-6)))
                }
                _ => options.crop.map(|share| [share; 2]),
            },
        );
        // Photos are cropped by convention. Small and grey images are not.
        let photos = channels == 3 && size[0].min(size[1]) >= 64 && from_data.is_none();
        let (origin, shares) =
            shares.unwrap_or((CONVENTION, [if photos { 0.875 } else { 1.0 }; 2]));
        if !shares.iter().all(|share| (0.05..=2.0).contains(share)) {
            let cause = format!("keeps {} of each side in the crop", shares[0]);
            return Err(Error::new(origin, cause, "Give a share such as 0.875 or 1"));
        }
        Ok((size, [0, 1].map(|i| (size[i] as f64 / shares[i]) as usize)))
    }

    /// The mean and standard deviation, and whether nothing stated them.
    fn moments(&mut self, channels: usize, bytes: bool) -> Result<(Moments, bool)> {
        let named =
            |options: &RecipeOptions| options.scaling.map(|scaling| scaling.moments(channels));
        if bytes {
            // Whatever a configuration says is done inside such a model.
            let raw = Scaling::Bytes.moments(channels);
            let options = &self.statements[0].1.options;
            let (mean, std) = named(options).unzip();
            let differs = |given: Option<Vec<f32>>, raw: f32| {
                given
                    .into_iter()
                    .flatten()
                    .any(|value| (value - raw).abs() > 1e-5)
            };
            if differs(options.mean.clone().or(mean), 0.0)
                || differs(options.std.clone().or(std), raw.1[0])
            {
                let cause = "cannot be set, since the model takes pixels from 0 to 255 as uint8";
                return Err(Error::new("the scaling", cause, "Leave it out"));
            }
            return Ok((raw, false));
        }
        let mean = self
            .find(|Statement { options, .. }| options.mean.clone().or(named(options).map(|m| m.0)));
        let std = self
            .find(|Statement { options, .. }| options.std.clone().or(named(options).map(|m| m.1)));
        if mean.is_none() && std.is_none() {
            return Ok((Scaling::conventional(channels).moments(channels), true));
        }
        let each = |what: &str, stated: Option<(&str, Vec<f32>)>, neutral: f32| match stated {
            None => Ok(vec![neutral; channels]),
            Some((_, values)) if values.len() == channels => Ok(values),
            Some((_, values)) if !values.is_empty() && values.iter().all(|v| *v == values[0]) => {
                Ok(vec![values[0]; channels])
            }
            Some((origin, values)) => {
                let cause = format!(
                    "the {what} has {} numbers, but the model takes {channels} channels",
                    values.len()
                );
                Err(Error::new(
                    origin,
                    cause,
                    "Give one number, or one for each channel",
                ))
            }
        };
        let (mut mean, mut std) = (
            each("mean", mean, 0.0)?,
            each("standard deviation", std, 1.0)?,
        );
        // A mean above 1 is in levels, as Caffe and OpenMMLab state it, and so is its deviation.
        if mean.iter().all(|&mean| mean > 1.5) {
            mean.iter_mut()
                .chain(&mut std)
                .for_each(|value| *value /= 255.0);
        }
        Ok(((mean, std), false))
    }
}
