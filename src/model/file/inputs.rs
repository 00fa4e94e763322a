//! What each input of a graph is for.

use tract_onnx::pb::tensor_proto::DataType;
use tract_onnx::pb::tensor_shape_proto::dimension::Value as Dimension;
use tract_onnx::pb::type_proto::Value;
use tract_onnx::pb::{GraphProto, ValueInfoProto};
use tract_onnx::prelude::DatumType;

use super::scaling::expects_levels;
use super::weights::is_other_float;
use crate::model::{ImagePort, Levels, Port};
use crate::{Error, Result};

/// What to give an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feed {
    /// The tensor, or the token ids.
    Sample,
    /// 1 for a token and 0 for padding.
    Mask,
    /// Which text of a pair each token belongs to.
    Segments,
    Positions,
    /// 1 for a pixel of the image and 0 for padding.
    PixelMask,
    /// The width and height to which a detector scales its boxes.
    Size,
}

#[derive(Debug, Clone)]
pub struct Inputs {
    pub port: Port,
    /// The batch size, where the file fixes one.
    pub batch: Option<usize>,
    /// Every input in the graph's order.
    pub feeds: Vec<(Feed, DatumType)>,
    /// What the sample's input would take, if it took pixels.
    pub levels: Levels,
    /// Images go in without their axis of one channel.
    pub flat: bool,
}

struct Declared<'a> {
    name: &'a str,
    kind: DatumType,
    shape: Vec<Option<usize>>,
}

impl Inputs {
    pub fn read(model: &str, graph: &GraphProto) -> Result<Self> {
        let refuse = |cause: String| {
            Error::new(
                model,
                cause,
                "Export a model that takes a batch of images, tensors or token ids, and nothing else",
            )
        };
        let free = graph.input.iter().filter(|input| {
            graph
                .initializer
                .iter()
                .all(|tensor| tensor.name != input.name)
        });
        let declared = free.map(|input| {
            declare(input).ok_or_else(|| {
                refuse(format!(
                    "the input “{}” is not a tensor of numbers with a known rank",
                    input.name
                ))
            })
        });
        let declared: Vec<Declared> = declared.collect::<Result<_>>()?;
        let feeds: Vec<Feed> = match &declared[..] {
            // The only input is the sample, even if it is called `masked_features`.
            [_] => vec![Feed::Sample],
            several => several.iter().map(feed).collect(),
        };
        let samples: Vec<&Declared> = declared
            .iter()
            .zip(&feeds)
            .filter(|(_, feed)| **feed == Feed::Sample)
            .map(|(input, _)| input)
            .collect();
        let &[sample] = &samples[..] else {
            let names: Vec<&str> = declared.iter().map(|input| input.name).collect();
            return Err(refuse(format!(
                "the model needs {} separate inputs ({})",
                samples.len(),
                names.join(", ")
            )));
        };
        let levels = match sample.kind {
            DatumType::U8 | DatumType::I32 | DatumType::I64 => Levels::Whole,
            _ if expects_levels(graph, sample.name) => Levels::ScaledInside,
            _ => Levels::Unknown,
        };
        let masked = feeds.contains(&Feed::PixelMask);
        let (batch, port) = sample
            .shape
            .split_first()
            .filter(|(_, rest)| !rest.is_empty())
            .map(|(batch, rest)| (*batch, port(sample.kind, levels, masked, rest)))
            .ok_or_else(|| refuse(format!("the input “{}” has no batch axis", sample.name)))?;
        let is_text = matches!(port, Port::Text { .. });
        let misfit = |feed: Feed| match feed {
            Feed::Sample => false,
            Feed::PixelMask | Feed::Size => !matches!(port, Port::Image(_)),
            _ => !is_text,
        };
        if let Some((input, _)) = declared.iter().zip(&feeds).find(|(_, feed)| misfit(**feed)) {
            return Err(refuse(format!(
                "the model needs a second input, “{}”",
                input.name
            )));
        }
        // Pixels and features go in as floats whatever their declared type, so that they have a gradient.
        let kind = |input: &Declared, feed| {
            if feed == Feed::Sample && !is_text {
                DatumType::F32
            } else {
                input.kind
            }
        };
        let feeds = declared
            .iter()
            .zip(feeds)
            .map(|(input, feed)| (feed, kind(input, feed)))
            .collect();
        Ok(Self {
            port,
            batch,
            feeds,
            levels,
            flat: false,
        })
    }
}

fn declare(input: &ValueInfoProto) -> Option<Declared<'_>> {
    let Value::TensorType(tensor) = input.r#type.as_ref()?.value.as_ref()?;
    let kind = match DataType::try_from(tensor.elem_type).ok()? {
        DataType::Float => DatumType::F32,
        DataType::Uint8 => DatumType::U8,
        DataType::Int32 => DatumType::I32,
        DataType::Int64 => DatumType::I64,
        DataType::Bool => DatumType::Bool,
        other => is_other_float(other as i32).then_some(DatumType::F32)?,
    };
    Some(Declared {
        name: &input.name,
        kind,
        shape: declared_shape(input)?,
    })
}

/// `None` marks an axis of any length.
pub fn declared_shape(value: &ValueInfoProto) -> Option<Vec<Option<usize>>> {
    let Value::TensorType(tensor) = value.r#type.as_ref()?.value.as_ref()?;
    let sizes = tensor
        .shape
        .as_ref()?
        .dim
        .iter()
        .map(|dim| match dim.value {
            Some(Dimension::DimValue(size)) if size > 0 => usize::try_from(size).ok(),
            _ => None,
        });
    Some(sizes.collect())
}

fn feed(input: &Declared) -> Feed {
    let name = input.name.to_ascii_lowercase();
    match input.shape.len() {
        3 if name.contains("pixel_mask") => Feed::PixelMask,
        2 if name == "orig_target_sizes" => Feed::Size,
        2 if name.contains("mask") => Feed::Mask,
        2 if name.contains("token_type") || name.contains("segment") => Feed::Segments,
        2 if name.contains("position_ids") => Feed::Positions,
        _ => Feed::Sample,
    }
}

fn port(kind: DatumType, levels: Levels, masked: bool, shape: &[Option<usize>]) -> Port {
    let image = |channels, height: Option<usize>, width, channels_last| {
        Port::Image(ImagePort {
            channels,
            size: height.zip(width),
            channels_last,
            levels,
            masked,
        })
    };
    match *shape {
        [length] if matches!(kind, DatumType::I32 | DatumType::I64) => Port::Text { length },
        [Some(channels @ (1 | 3)), height, width] => image(channels, height, width, false),
        [height, width, Some(channels @ (1 | 3))] => image(channels, height, width, true),
        // Hugging Face's exporter leaves even the number of channels open.
        [None, None, None] => image(3, None, None, false),
        _ => Port::Tensor {
            shape: shape.to_vec(),
        },
    }
}
