//! What a few samples show of a recipe that nothing states: a size, a depth, a number of bands.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use super::decode::{may_be_deep, read};
use super::steps::{ImageSteps, Sizing};
use super::stored::Stored;
use crate::data::{Body, Raw};
use crate::files::limits;
use crate::modality::interface::Habit;
use crate::modality::options::Transparency;
use crate::model::{ImagePort, Levels};

/// Images that share a size are left at it, up to this one.
const SMALL: usize = 256;

/// What settles the parts that nothing states.
#[derive(Clone, Copy)]
pub struct Open<'a> {
    pub examples: &'a [Raw],
    pub habit: Habit,
    /// Those of a saved profile, which its own examples gave.
    pub saved: Option<&'a ImageSteps>,
}

struct Seen {
    /// Upright.
    size: [usize; 2],
    bands: usize,
    /// The greatest value of its type.
    white: f32,
}

pub(super) struct Examples<'a> {
    open: Open<'a>,
    /// The numbers of grey pages that are bands. Three are more often a document than three colours.
    stack: Option<RangeInclusive<usize>>,
    /// A photo takes long to decode, so each is looked at only when it must be.
    seen: Vec<OnceCell<Option<Seen>>>,
    /// The model's, or else one that suits the images.
    pub port: ImagePort,
}

impl<'a> Examples<'a> {
    pub fn new(open: Open<'a>, port: Option<ImagePort>) -> Self {
        let mut this = Self {
            open,
            stack: match port.map(|port| port.channels) {
                None => Some(4..=limits::BANDS),
                Some(1 | 3) => None,
                Some(bands) => Some(bands..=bands),
            },
            seen: open.examples.iter().map(|_| OnceCell::new()).collect(),
            port: port.unwrap_or(ImagePort {
                channels: 3,
                size: None,
                channels_last: false,
                levels: Levels::Unknown,
                masked: false,
            }),
        };
        if port.is_none() {
            let bands: Vec<usize> = this.unusual().map(|image| image.bands).collect();
            let shared = bands.first().filter(|&&first| {
                first > 1
                    && 2 * bands.len() >= open.examples.len()
                    && bands.iter().all(|&other| other == first)
            });
            this.port.channels = shared
                .copied()
                .or(open.saved.map(ImageSteps::channels))
                .unwrap_or(3);
        }
        this
    }

    fn image(&self, place: usize) -> Option<&Seen> {
        let see = || {
            let stored: Stored = match &self.open.examples[place].body {
                Body::Pixels(pixels) => pixels.clone().into(),
                Body::Encoded(bytes) => {
                    read("", bytes, Transparency::Drop, self.stack.clone()).ok()?
                }
                _ => return None,
            };
            Some(Seen {
                size: stored.upright_size(),
                bands: stored.bands(),
                white: stored.white(),
            })
        };
        self.seen[place].get_or_init(see).as_ref()
    }

    /// Those whose format can hold more than grey or RGB in 8 bits.
    fn unusual(&self) -> impl Iterator<Item = &Seen> {
        let may_be = |&place: &usize| match &self.open.examples[place].body {
            Body::Encoded(bytes) => may_be_deep(bytes),
            _ => true,
        };
        (0..self.seen.len())
            .filter(may_be)
            .filter_map(|place| self.image(place))
    }

    /// Whether they are tensors that are ready for the model.
    pub fn are_ready(&self) -> bool {
        let examples = self.open.examples;
        !examples.is_empty()
            && examples
                .iter()
                .all(|raw| matches!(raw.body, Body::Tensor(_)))
    }

    /// The stored value of white, where 8 bits will not do for most of them.
    pub fn white(&self) -> Option<f32> {
        let deep: Vec<f32> = self
            .unusual()
            .map(|image| image.white)
            .filter(|&white| white != 255.0)
            .collect();
        let own = deep
            .first()
            .copied()
            .filter(|_| 2 * deep.len() >= self.seen.len());
        let banded = (!matches!(self.port.channels, 1 | 3)).then_some(255.0);
        own.or(self.open.saved.and_then(|saved| saved.white))
            .or(banded)
    }

    /// The size that each of them gets, from the tallest shape to the widest.
    pub fn sized(&self, sizing: Sizing) -> Vec<[usize; 2]> {
        let mut sizes = Vec::from_iter(
            (0..self.seen.len()).filter_map(|place| Some(sizing.apply(self.image(place)?.size))),
        );
        sizes.sort_by(|one, other| (one[1] * other[0]).cmp(&(other[1] * one[0])));
        sizes
    }

    /// One size for all. With a mask it holds each of them, as a batch would. Without one, padding
    /// would pass for a part of the picture, so it is their middle shape.
    pub fn common(&self, sizing: Sizing) -> Option<[usize; 2]> {
        let sizes = self.sized(sizing);
        let larger = |most: [usize; 2], size: [usize; 2]| [0, 1].map(|at| most[at].max(size[at]));
        match self.port.masked {
            true => sizes.into_iter().reduce(larger),
            false => sizes.get(sizes.len() / 2).copied(),
        }
        .or(self.open.saved.map(|saved| saved.size))
    }

    /// The height and width of ready tensors, or of small images that all have the same.
    pub fn shared_size(&self) -> Option<[usize; 2]> {
        let size = |place: usize| match &self.open.examples.get(place)?.body {
            Body::Tensor(tensor) => tensor
                .shape()
                .get(usize::from(!self.port.channels_last)..)?
                .first_chunk()
                .copied(),
            _ => Some(self.image(place)?.size).filter(|size| size[0].max(size[1]) <= SMALL),
        };
        let shared =
            size(0).filter(|&first| (1..self.seen.len()).all(|place| size(place) == Some(first)));
        shared.or(self
            .open
            .saved
            .map(|saved| saved.size)
            .filter(|&size| size != [224; 2]))
    }
}
