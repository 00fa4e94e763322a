//! What a model takes.

use ndarray::ArrayD;

/// The kind of sample that a model's input accepts. The batch axis is left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Port {
    Image(ImagePort),
    Text {
        /// The number of tokens, where the file fixes it. The model pads shorter texts itself.
        length: Option<usize>,
    },
    /// Feature rows, signals and volumes. `None` marks an axis of any length.
    Tensor {
        shape: Vec<Option<usize>>,
    },
    /// There is no model, and the data has shown what its samples are.
    None(Bare),
}

impl Port {
    pub fn kind(&self) -> Bare {
        match self {
            Self::Image(_) => Bare::Images,
            Self::Text { .. } => Bare::Texts,
            Self::Tensor { .. } => Bare::Numbers,
            Self::None(kind) => *kind,
        }
    }
}

/// A kind of sample.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bare {
    Images,
    Texts,
    Numbers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImagePort {
    pub channels: usize,
    /// Height and width, where the file fixes them.
    pub size: Option<(usize, usize)>,
    pub channels_last: bool,
    pub levels: Levels,
    /// It takes a mask of the pixels that are padding.
    pub masked: bool,
}

/// Whether the graph shows that pixels go in as 0 to 255.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Levels {
    Unknown,
    /// It opens by scaling them down, or by taking off a mean in levels.
    ScaledInside,
    /// Its input is whole numbers.
    Whole,
}

/// One sample, ready for the model.
#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    /// In the model's own layout, without the batch axis.
    Tensor(ArrayD<f32>),
    Tokens(Tokens),
}

/// A text or a pair of texts, special tokens included and padding left out.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tokens {
    pub ids: Vec<u32>,
    /// The segment of each. Where there is none, it is 0.
    pub segments: Vec<u8>,
    /// The id that fills a model's fixed length.
    pub padding: u32,
}

impl From<Vec<u32>> for Tokens {
    fn from(ids: Vec<u32>) -> Self {
        Self {
            ids,
            ..Self::default()
        }
    }
}
