//! A reference or a target, as samples or as a saved profile.

use super::{Against, Choice, Profile};
use crate::data::{self, Dataset, File, Port};
use crate::{Error, Options, Result};

pub enum Side {
    Samples(Box<Dataset>),
    Saved { name: String, profile: Box<Profile> },
}

impl Side {
    /// `name` stands for all the files in an error. `named` tells a file that the user gave by itself
    /// from one that was found in a folder.
    pub fn open(
        name: &str,
        files: Vec<File>,
        named: impl Fn(&File) -> bool,
        port: &Port,
        options: &Options,
    ) -> Result<Self> {
        let sorted = data::sort(files)?;
        if !sorted.data.is_empty() {
            // A profile that merely lies in the folder of its data is passed over.
            if let Some(profile) = sorted.profiles.iter().find(|file| named(file)) {
                let cause = "is a profile, but samples were given with it";
                let remedy = "Profile the samples too, and merge the two";
                return Err(Error::new(profile.name(), cause, remedy));
            }
            let data = Dataset::grouped(sorted.data, port, &options.columns, options.grouping()?);
            return data.map(|data| Self::Samples(data.into()));
        }
        if let Some(first) = sorted.profiles.first() {
            return Ok(Self::Saved {
                name: first.name().into(),
                profile: Profile::from_files(&sorted.profiles)?.into(),
            });
        }
        let cause = match (sorted.models.is_empty(), sorted.reports.is_empty()) {
            (false, _) => "holds a model and no data",
            (_, false) => "is a report, which holds no samples",
            _ => "holds no files",
        };
        let remedy = "Give a folder, a zip, images, texts, a table, an array or a profile";
        Err(Error::new(name, cause, remedy))
    }

    /// For a job that needs the samples themselves.
    pub fn samples(&self) -> Result<&Dataset> {
        match self {
            Self::Samples(samples) => Ok(samples),
            Self::Saved { name, .. } => Err(no_samples(name)),
        }
    }

    pub fn into_samples(self) -> Result<Dataset> {
        match self {
            Self::Samples(samples) => Ok(*samples),
            Self::Saved { name, .. } => Err(no_samples(&name)),
        }
    }

    /// What settles the recipe when this side is the reference.
    pub fn choice(&self) -> Choice<'_> {
        self.against(Some(self)).1
    }

    /// What settles the plan and the recipe when this side is the target of a check.
    pub fn against<'a>(&'a self, reference: Option<&'a Self>) -> (Against<'a>, Choice<'a>) {
        match (reference, self) {
            (Some(Self::Saved { name, profile }), _) | (_, Self::Saved { name, profile }) => {
                let identity = profile.identity();
                (Against::Profile(profile), Choice::Saved { name, identity })
            }
            (Some(Self::Samples(reference)), _) => (Against::Samples, Choice::Reference(reference)),
            (None, Self::Samples(target)) => (Against::Nothing, Choice::Target(target)),
        }
    }
}

fn no_samples(name: &str) -> Error {
    Error::new(
        name,
        "is a profile, which holds no samples",
        "Give the data itself",
    )
}

impl Profile {
    /// Takes over what a dataset could not open, and its notes. Once for each dataset.
    pub fn describe(&mut self, data: &Dataset) {
        data.skipped().iter().for_each(|it| self.skip(None, it));
        data.notes().iter().for_each(|note| self.note(note));
    }
}
