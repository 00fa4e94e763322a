//! One sample as the values of a graph's inputs.

use ndarray::{ArrayD, ArrayView3, Axis, Ix3};
use tract_onnx::tract_core::internal::*;

use super::file::Feed;
use super::{Input, Tokens};

/// How samples enter the graph.
#[derive(Clone)]
pub struct Entry {
    /// Every input in the graph's order.
    pub feeds: Vec<(Feed, DatumType)>,
    /// Above 1 where the file insists on it. The sample is then repeated.
    pub batch: usize,
    /// One sample's shape. Nothing for texts that each run at their own length.
    pub shape: Option<Vec<usize>>,
    /// Images go in without their axis of one channel.
    pub flat: bool,
}

impl Entry {
    /// The shape of an input without the batch axis, for a sample of this shape.
    pub fn shape_of<D: DimLike>(&self, feed: Feed, sample: &[D]) -> Vec<D> {
        match feed {
            Feed::Size => vec![2.into()],
            _ => sample[usize::from(self.flat || feed == Feed::PixelMask)..].into(),
        }
    }

    /// A padded text has the number of its tokens as a last value.
    pub fn values(&self, input: &Input) -> TractResult<TVec<TValue>> {
        let mut values = tvec![];
        for &(feed, kind) in &self.feeds {
            let one = match input {
                Input::Tensor(array) => self.numbers(feed, array)?,
                Input::Tokens(tokens) => self.tokens(feed, tokens)?,
            };
            let mut one = match one.datum_type() == kind {
                true => one,
                false => one.cast_to_dt(kind)?.into_owned(),
            };
            one.insert_axis(0)?;
            if self.batch > 1 {
                one = one.broadcast_to_shape(&[&[self.batch], &one.shape()[1..]].concat())?;
            }
            values.push(one.into());
        }
        if let (Input::Tokens(tokens), Some(_)) = (input, &self.shape) {
            values.push(tensor0(tokens.ids.len() as i64).into());
        }
        Ok(values)
    }

    fn numbers(&self, feed: Feed, array: &ArrayD<f32>) -> TractResult<Tensor> {
        let expected = self.shape.as_deref().unwrap_or_default();
        ensure!(
            array.shape() == expected,
            "it has shape {:?} in place of {expected:?}",
            array.shape()
        );
        let image = || array.view().into_dimensionality::<Ix3>();
        match feed {
            Feed::PixelMask => Ok(unpadded(image()?)),
            Feed::Size => Ok(tensor1(&[image()?.dim().2 as i64, image()?.dim().1 as i64])),
            _ => {
                let standard = array.as_standard_layout();
                let values = standard.as_slice().context("the layout is standard")?;
                Tensor::from_shape(&self.shape_of(feed, expected), values)
            }
        }
    }

    fn tokens(&self, feed: Feed, tokens: &Tokens) -> TractResult<Tensor> {
        let count = tokens.ids.len();
        let length = self.shape.as_ref().map_or(count, |shape| shape[0]);
        ensure!(
            (1..=length).contains(&count),
            "it has {count} tokens, and the model takes 1 to {length}"
        );
        let value = |at: usize| match feed {
            Feed::Mask => i64::from(at < count),
            Feed::Positions => at as i64,
            Feed::Segments => tokens.segments.get(at).map_or(0, |&segment| segment.into()),
            _ => (*tokens.ids.get(at).unwrap_or(&tokens.padding)).into(),
        };
        Ok(tensor1(&(0..length).map(value).collect::<Vec<i64>>()))
    }
}

/// The models that take a mask have their images padded with zeros, below and on the right.
fn unpadded(image: ArrayView3<f32>) -> Tensor {
    let [rows, columns] = [Axis(1), Axis(2)].map(|axis| {
        let last = image
            .axis_iter(axis)
            .rposition(|line| line.iter().any(|&value| value != 0.0));
        last.map_or(image.len_of(axis), |last| last + 1)
    });
    let shape = (image.dim().1, image.dim().2);
    ndarray::Array2::from_shape_fn(shape, |(y, x)| i64::from(y < rows && x < columns)).into()
}
