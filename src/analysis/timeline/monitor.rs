//! An endless stream, one sample at a time. It holds a reference and one window.

use super::Watch;
use crate::data::Sample;
use crate::profile::{Observer, Profile};
use crate::report::TimelineWindow;
use crate::{Error, Options, Result};

#[derive(Debug, Clone)]
pub struct Monitor {
    watch: Watch,
    size: usize,
    /// How many samples have been observed.
    seen: usize,
    /// The window that is being filled, and the name of its first sample.
    open: Profile,
    name: String,
}

impl Monitor {
    /// Without a reference, the first 100 samples serve as one.
    pub fn new(
        observer: &Observer,
        reference: Option<Profile>,
        window: usize,
        options: &Options,
    ) -> Result<Self> {
        if !(2..=options.subset).contains(&window) {
            let remedy = format!("Give 2 to {}", options.subset);
            return Err(Error::new(
                "window",
                format!("{window} is out of range"),
                remedy,
            ));
        }
        if let Some(reference) = &reference {
            reference
                .identity()
                .require("the reference", observer.identity())?;
        }
        let mut open = observer.profile();
        observer.noise(&mut open);
        Ok(Self {
            watch: Watch::new(reference, None, options)?,
            size: window,
            seen: 0,
            open,
            name: String::new(),
        })
    }

    /// The finding, if this sample fills a window. An error concerns that sample alone.
    pub fn push(&mut self, observer: &Observer, sample: Sample) -> Result<Option<TimelineWindow>> {
        let added = observer.add(self.seen, &sample, &mut self.open);
        added.map_err(|error| Error {
            subject: sample.name.clone(),
            ..error
        })?;
        self.seen = self.seen.wrapping_add(1);
        if self.open.used() == 1 {
            self.name = sample.name;
        }
        if self.open.used() < self.size {
            return Ok(None);
        }
        let full = std::mem::replace(&mut self.open, observer.profile());
        self.watch.add(&self.name, &full).map(Some)
    }
}
