//! What a model takes.

use ndarray::ArrayD;

/// The kind of sample that a model's input accepts. The batch axis is left out.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Port {
    Image {
        channels: usize,
        /// Height and width, where the file fixes them.
        size: Option<(usize, usize)>,
        channels_last: bool,
        /// The input is `uint8`, so pixels go in as 0 to 255.
        bytes: bool,
    },
    Text {
        /// The number of tokens, where the file fixes it. The model pads shorter texts itself.
        length: Option<usize>,
    },
    /// Feature rows, signals and volumes. `None` marks an axis of any length.
    Tensor { shape: Vec<Option<usize>> },
}

/// One sample, ready for the model.
#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    /// In the model's own layout, without the batch axis.
    Tensor(ArrayD<f32>),
    /// Token ids, special tokens included and padding left out.
    Tokens(Vec<u32>),
}
