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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ImagePort {
    pub channels: usize,
    /// Height and width, where the file fixes them.
    pub size: Option<(usize, usize)>,
    pub channels_last: bool,
    /// The input is `uint8`, so pixels go in as 0 to 255.
    pub bytes: bool,
}

/// One sample, ready for the model.
#[derive(Debug, Clone, PartialEq)]
pub enum Input {
    /// In the model's own layout, without the batch axis.
    Tensor(ArrayD<f32>),
    /// Token ids, special tokens included and padding left out.
    Tokens(Vec<u32>),
}
