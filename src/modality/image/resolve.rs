//! Makes one recipe of the options, the model's files and the convention, in that order.

use super::examples::{Examples, Open};
use super::fields::Statement;
use super::statement::{statements, yolo};
use super::steps::ImageSteps;
use crate::modality::config::Config;
use crate::modality::interface::{Habit, Provenance};
use crate::modality::options::{Fit, Interpolation, RecipeOptions, Scaling, Transparency};
use crate::model::{ImagePort, Levels};
use crate::words::spell;
use crate::{Error, Result};

/// The mean and the standard deviation of each channel.
type Moments = (Vec<f32>, Vec<f32>);

const OPTIONS: &str = "the options";
const CONVENTION: &str = "convention";

pub(super) fn steps(
    config: &Config,
    port: Option<ImagePort>,
    options: &RecipeOptions,
    open: Open,
) -> Result<(ImageSteps, Provenance)> {
    let mut sources = Sources::new(options, config, open.habit)?;
    let examples = Examples::new(open, port);
    let (port, shared) = (examples.port, || examples.shared_size());
    // Ready tensors cannot be resized, so they outrank a configuration.
    let ready = examples.are_ready();
    let fixed = port
        .size
        .map(<[usize; 2]>::from)
        .or_else(|| ready.then(shared)?);
    let fit = sources.first(|stated| stated.fit).unwrap_or(Fit::Cover);
    let contains = fit == Fit::Contain;
    let free = port.size.is_none() && options.size.is_none() && options.crop.is_none() && contains;
    let sizing = free
        .then(|| sources.find(|it| it.sizing))
        .flatten()
        .map(|(_, sizing)| sizing);
    let fixed = fixed.or_else(|| examples.common(sizing?));
    let stretched = sizing.filter(|_| !port.masked);
    let (size, resize) = sources.geometry(fixed, port.channels, shared)?;
    let ((mean, std), guessed) = sources.moments(port.channels, port.levels)?;
    let caffe = options.scaling == Some(Scaling::Caffe);
    let steps = ImageSteps {
        resize,
        fit: stretched.map_or(fit, |_| Fit::Stretch),
        interpolation: sources
            .first(|stated| stated.interpolation)
            .unwrap_or(Interpolation::Bicubic),
        size,
        mean,
        std,
        bgr: port.channels == 3 && sources.first(|stated| stated.bgr).unwrap_or(caffe),
        channels_last: port.channels_last,
        sizing: sizing.filter(|_| port.masked),
        padding: (contains && stretched.is_none())
            .then(|| sources.find(|it| it.padding))
            .flatten()
            .map(|(_, padding)| padding),
        transparency: sources
            .first(|stated| stated.transparency)
            .unwrap_or(Transparency::Drop),
        white: sources.first(|stated| stated.white).or(examples.white()),
    };
    let mut provenance = Provenance {
        guessed: guessed && open.habit != Habit::Bare,
        ..Provenance::stated(sources.origin(guessed))
    };
    if port.levels == Levels::ScaledInside && steps.std == Scaling::Bytes.moments(port.channels).1 {
        provenance.origin = format!("the scaling in its graph and {}", provenance.origin);
    }
    if stretched.is_some_and(|sizing| examples.sized(sizing).iter().any(|own| *own != size)) {
        provenance.warning = Some(format!(
            "The processor keeps each image's shape, but here all are stretched to {}, so the model's answers can differ from its usual ones. \
             An export with a pixel_mask input gets them padded instead.",
            spell(&size)
        ));
    }
    if let (
        file,
        Statement {
            unknown: Some(name),
            ..
        },
    ) = &sources.statements[1]
        && sources.used[1]
    {
        provenance.origin = provenance
            .origin
            .replace(file, &format!("a guess by {file}"));
        provenance.guessed = true;
        provenance.warning = Some(format!(
            "The steps of {name} are not known, so the recipe is a guess by the usual meaning of its settings. \
             If it is wrong, set the recipe."
        ));
    }
    Ok((steps, provenance))
}

/// The statements in order of trust, and which of them have been used.
struct Sources {
    statements: Vec<(&'static str, Statement)>,
    used: [bool; 5],
}

impl Sources {
    fn new(options: &RecipeOptions, config: &Config, habit: Habit) -> Result<Self> {
        let mut statements = statements(config)?;
        statements.insert(0, (OPTIONS, options.clone().into()));
        let whole = RecipeOptions {
            crop: Some(1.0),
            fit: Some(Fit::Stretch),
            interpolation: Some(Interpolation::Bilinear),
            ..RecipeOptions::default()
        };
        // A habit's steps go together, so it gives way to any file that states a size.
        match habit {
            _ if statements[1..]
                .iter()
                .any(|(_, it)| it.options.size.is_some()) => {}
            Habit::Centre => {}
            Habit::Whole => statements.push((CONVENTION, whole.into())),
            Habit::Bare => {
                let plain = RecipeOptions {
                    scaling: Some(Scaling::Unit),
                    ..whole
                };
                statements.push((CONVENTION, plain.into()));
            }
            Habit::Yolo => statements.push((CONVENTION, yolo())),
        }
        Ok(Self {
            statements,
            used: [false; 5],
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
        names.dedup();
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
            |Statement {
                 options, resize, ..
             }| match (resize, &options.size) {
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
    fn moments(&mut self, channels: usize, levels: Levels) -> Result<(Moments, bool)> {
        let named =
            |options: &RecipeOptions| options.scaling.map(|scaling| scaling.moments(channels));
        let options = &self.statements[0].1.options;
        let asked = options.scaling.is_some() || options.mean.is_some() || options.std.is_some();
        if levels == Levels::Whole || levels == Levels::ScaledInside && !asked {
            // Whatever a configuration says is done inside such a model.
            let raw = Scaling::Bytes.moments(channels);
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
                let cause =
                    "cannot be set, since the model takes pixels from 0 to 255 as whole numbers";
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
        let guessed = [&mean, &std]
            .into_iter()
            .flatten()
            .all(|(origin, _)| *origin == CONVENTION);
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
        Ok(((mean, std), guessed))
    }
}
