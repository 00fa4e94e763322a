//! The files of a job, and what a side's files turn out to be.

use std::sync::Arc;

use crate::data::{Body, Dataset, NO_PAIRS};
use crate::files::{File, ModelFiles, holds_images, sort};
use crate::modality::formats;
use crate::model::{Onnx, Port};
use crate::profile::Profile;
use crate::task::is_embedding_name;
use crate::{Error, Options, Result};

/// All that one model's turn in a job reads.
pub struct JobFiles {
    pub model: ModelFiles,
    pub encoder: Option<ModelFiles>,
    pub target: Given,
    pub reference: Option<Given>,
}

/// The files of a reference or a target.
#[derive(Default)]
pub struct Given {
    /// Stands for all of them in an error.
    pub name: String,
    pub files: Vec<File>,
    /// Those that the user gave by themselves, and that were not just found in a folder.
    pub named: Vec<String>,
    /// Equal only for the same files, among the jobs that share their profiles.
    pub id: u32,
}

pub(super) struct Opened {
    pub id: u32,
    /// What a report calls it.
    pub title: String,
    pub held: Held,
}

pub(super) enum Held {
    Samples(Box<Dataset>),
    Saved { name: String, profile: Arc<Profile> },
}

/// The target and the reference. They settle what the model leaves open of the kind of its samples.
pub(super) fn open(
    onnx: &mut Onnx,
    target: Given,
    reference: Option<Given>,
    options: &Options,
) -> Result<(Opened, Option<Opened>)> {
    let flat = matches!(onnx.port(), Port::Tensor { shape } if shape.len() == 2);
    if flat && reference.iter().chain([&target]).any(Given::is_of_images) {
        onnx.take_images();
    }
    let mut options = options.clone();
    let without_pairs = |options: &mut Options| {
        options.columns.pair_column.get_or_insert(NO_PAIRS.into());
    };
    // A model that embeds texts takes one at a time.
    if onnx.output_names().all(is_embedding_name) {
        without_pairs(&mut options);
    }
    let reference = reference
        .map(|given| given.open(&onnx.port(), &options))
        .transpose()?;
    if matches!(onnx.port(), Port::Text { .. })
        && reference.as_ref().is_some_and(Opened::has_single_texts)
    {
        without_pairs(&mut options);
    }
    Ok((target.open(&onnx.port(), &options)?, reference))
}

impl Given {
    fn is_of_images(&self) -> bool {
        sort(self.files.clone()).is_ok_and(|sorted| {
            match (&sorted.data[..], sorted.profiles.get(..1)) {
                ([], Some(_)) => Profile::from_files(&sorted.profiles)
                    .is_ok_and(|it| it.identity().recipe.image().is_some()),
                (data, _) => holds_images(data),
            }
        })
    }

    fn open(self, port: &Port, options: &Options) -> Result<Opened> {
        let (id, sorted) = (self.id, sort(self.files)?);
        let title = title(if sorted.data.is_empty() {
            &sorted.profiles
        } else {
            &sorted.data
        });
        if !sorted.data.is_empty() {
            // A profile that merely lies in the folder of its data is passed over.
            let named = |file: &&File| self.named.iter().any(|name| name == file.name());
            if let Some(profile) = sorted.profiles.iter().find(named) {
                let cause = "is a profile, but samples were given with it";
                return Err(Error::new(
                    profile.name(),
                    cause,
                    "Profile the samples too, and merge the two",
                ));
            }
            let data = Dataset::open(
                sorted.data,
                formats(port),
                &options.columns,
                options.grouping()?,
            )?;
            let held = Held::Samples(data.into());
            return Ok(Opened { id, title, held });
        }
        if let Some(first) = sorted.profiles.first() {
            let held = Held::Saved {
                name: first.name().into(),
                profile: Profile::from_files(&sorted.profiles)?.into(),
            };
            return Ok(Opened { id, title, held });
        }
        let cause = match (sorted.models.is_empty(), sorted.reports.is_empty()) {
            (false, _) => "holds a model and no data",
            (_, false) => "is a report, which holds no samples",
            _ => "holds no files",
        };
        let remedy = "Give a folder, a zip, images, texts, a table, an array or a profile";
        Err(Error::new(self.name, cause, remedy))
    }
}

impl Opened {
    pub fn samples(&self) -> Result<&Dataset> {
        match &self.held {
            Held::Samples(samples) => Ok(samples),
            Held::Saved { name, .. } => Err(Error::new(
                name,
                "is a profile, which holds no samples",
                "Give the data itself",
            )),
        }
    }

    pub fn saved(&self) -> Option<(&str, &Arc<Profile>)> {
        match &self.held {
            Held::Samples(_) => None,
            Held::Saved { name, profile } => Some((name, profile)),
        }
    }

    fn has_single_texts(&self) -> bool {
        match &self.held {
            Held::Samples(data) => data
                .reader()
                .read(0)
                .is_ok_and(|raw| !matches!(raw.body, Body::Pair(_))),
            Held::Saved { profile, .. } => !profile.identity().recipe.steps.traits().pairs,
        }
    }

    /// How many samples there are to observe.
    pub fn count(&self) -> usize {
        self.samples().map_or(0, Dataset::len)
    }
}

/// The one file's name, or the folder that all share. They are in name order.
fn title(files: &[File]) -> String {
    match files {
        [] => String::new(),
        [only] => only.name().into(),
        [first, .., last] => {
            let folders = first
                .name()
                .rmatch_indices('/')
                .map(|(end, _)| &first.name()[..=end]);
            let mut shared = folders.filter(|folder| last.name().starts_with(folder));
            shared
                .next()
                .map_or_else(|| format!("{} and others", first.name()), String::from)
        }
    }
}
