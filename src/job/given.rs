//! The files of a job, and what a side's files turn out to be.

use std::sync::Arc;

use crate::data::{Body, Dataset, NO_PAIRS, Reading, Unpacked};
use crate::files::{File, Kind, ModelFiles, is_clutter, sort};
use crate::modality::{formats, kind_of};
use crate::model::{Bare, Onnx, Port};
use crate::profile::Profile;
use crate::task::is_embedding_name;
use crate::{Error, Options, Result};

/// All that one model's turn in a job reads.
pub struct JobFiles {
    pub model: Option<ModelFiles>,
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

/// A side whose samples are not yet counted, since their kind may still be open.
enum Listed {
    Files(Unpacked),
    Saved { name: String, profile: Arc<Profile> },
}

/// The target and the reference, with the kind of their samples. They settle what a model leaves open of that.
pub(super) fn open(
    onnx: Option<&mut Onnx>,
    target: Given,
    reference: Option<Given>,
    options: &Options,
) -> Result<(Port, Opened, Option<Opened>)> {
    let (reference, target) = (reference.map(Given::list).transpose()?, target.list()?);
    let sides = || reference.iter().chain([&target]).map(|(.., listed)| listed);
    let mut options = options.clone();
    let without_pairs = |options: &mut Options| {
        options.columns.pair_column.get_or_insert(NO_PAIRS.into());
    };
    let port = match onnx {
        // The reason why no file shows a kind comes out when they are opened as a table.
        None => Port::None(
            sides()
                .find_map(|side| side.kind(&options))
                .unwrap_or(Bare::Numbers),
        ),
        Some(onnx) => {
            let port = onnx.port();
            if matches!(&port, Port::Tensor { shape } if matches!(shape.len(), 2 | 3))
                && sides().any(|side| side.needs_pixels(&port, &options))
            {
                onnx.take_images();
            }
            // A model that embeds texts takes one at a time.
            if onnx.output_names().all(is_embedding_name) {
                without_pairs(&mut options);
            }
            onnx.port()
        }
    };
    let reference = reference
        .map(|side| Opened::new(side, &port, &options))
        .transpose()?;
    if matches!(port, Port::Text { .. } | Port::None(Bare::Texts))
        && reference.as_ref().is_some_and(Opened::has_single_texts)
    {
        without_pairs(&mut options);
    }
    let target = Opened::new(target, &port, &options)?;
    Ok((port, target, reference))
}

impl Listed {
    fn kind(&self, options: &Options) -> Option<Bare> {
        match self {
            Self::Files(set) => kind_of(set.files(), &options.columns),
            Self::Saved { profile, .. } => Some(profile.identity().recipe.bare()),
        }
    }

    /// Whether it holds images, and no array that a model of numbers takes as it is.
    fn needs_pixels(&self, port: &Port, options: &Options) -> bool {
        let is_ready = |set: &Unpacked| {
            let reading = Reading::new(set.files(), &options.columns, None);
            let mut arrays = set
                .files()
                .iter()
                .filter(|file| matches!(Kind::of(file), Kind::Npy | Kind::Npz));
            arrays.any(|array| formats(port).open(array, &reading).is_ok())
        };
        self.kind(options) == Some(Bare::Images)
            && !matches!(self, Self::Files(set) if is_ready(set))
    }
}

impl Given {
    /// With its id and its title.
    fn list(self) -> Result<(u32, String, Listed)> {
        if let Some(first) = self
            .files
            .first()
            .filter(|_| self.files.iter().all(is_clutter))
        {
            let cause = "has the name or the folder of a hidden file, and those are ignored";
            return Err(Error::new(first.name(), cause, "Rename it, or move it"));
        }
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
            return Ok((id, title, Listed::Files(sorted.data.into())));
        }
        if let Some(first) = sorted.profiles.first() {
            let (name, profile) = (
                first.name().into(),
                Profile::from_files(&sorted.profiles)?.into(),
            );
            return Ok((id, title, Listed::Saved { name, profile }));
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
    fn new(
        (id, title, listed): (u32, String, Listed),
        port: &Port,
        options: &Options,
    ) -> Result<Self> {
        let held = match listed {
            Listed::Files(set) => Held::Samples(
                Dataset::open(set, formats(port), &options.columns, options.grouping()?)?.into(),
            ),
            Listed::Saved { name, profile } => Held::Saved { name, profile },
        };
        Ok(Self { id, title, held })
    }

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
