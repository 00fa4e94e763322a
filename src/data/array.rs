//! Samples in `.npy` and `.npz` files.

use std::io;

use ndarray::{ArrayD, IxDyn};
use npyz::TypeChar;

use super::dataset::{Container, Row, Rows};
use super::npy::{Npy, NpyRows};
use super::recipe::{listed, spell};
use super::{Body, File, Pixels, Port, archive, limits, picture};
use crate::{Error, Result};

const SAMPLES: [&str; 8] = [
    "x",
    "images",
    "data",
    "input",
    "inputs",
    "input_ids",
    "pixel_values",
    "arr_0",
];
pub(super) const LABELS: [&str; 6] = ["y", "label", "labels", "target", "targets", "arr_1"];

/// What one row of the array is.
#[derive(Clone)]
enum Form {
    Tensor(Vec<usize>),
    /// 8-bit images, which go through the recipe. The axes are height, width and channels in turn.
    Pixels {
        shape: [usize; 3],
        axes: [usize; 3],
    },
    Tokens,
}

pub(super) struct Array {
    samples: Npy,
    count: usize,
    form: Form,
    labels: Option<Npy>,
    groups: Option<Npy>,
    mask: Option<Npy>,
}

impl Array {
    pub fn npy(file: File, port: &Port) -> Result<Self> {
        let samples = Npy::open(file)?;
        let shape = &samples.shape[..];
        let batch =
            (shape.split_first()).and_then(|(&n, row)| Some((n, form(&samples, row, port)?)));
        let single = form(&samples, shape, port).map(|form| (1, form));
        // Height × width × 3 could also be read as many narrow grey images.
        let found = match single {
            Some((_, Form::Pixels { .. })) if shape.len() == 2 || shape[2] == 3 => single,
            _ => batch.or(single),
        };
        let name = samples.file.name();
        let Some((count, form)) = found else {
            let cause = format!("has the shape {}, but {}", spell(shape), wanted(port));
            return Err(Error::new(name, cause, "Save the samples in that form"));
        };
        let values = shape.iter().map(|&side| side as u64).product::<u64>() / count as u64;
        match form {
            Form::Pixels { shape, axes } => {
                picture::check_size(name, shape[axes[1]] as u64, shape[axes[0]] as u64)?;
            }
            _ => limits::check_tensor(name, values)?,
        }
        Ok(Self {
            samples,
            count,
            form,
            labels: None,
            groups: None,
            mask: None,
        })
    }

    pub fn npz(file: &File, port: &Port, group: Option<&str>) -> Result<Self> {
        let members = archive::entries(file)?;
        let key = |member: &File| member.base().to_lowercase().replace(".npy", "");
        let named = |names: &[&str]| {
            let mut found = names
                .iter()
                .map(|name| members.iter().find(|m| key(m) == *name));
            found.find_map(|member| member.cloned())
        };
        let mut array = match named(&SAMPLES)
            .or_else(|| members.first().cloned().filter(|_| members.len() == 1))
        {
            Some(member) => Self::npy(member, port)?,
            None => {
                let keys: Vec<String> = members.iter().map(key).collect();
                let cause = format!(
                    "does not say which array holds the samples: it has {}",
                    listed(&keys)
                );
                let remedy = "Save the samples as x and any labels as y";
                return Err(Error::new(file.name(), cause, remedy));
            }
        };
        let beside = |member: File| {
            let other = Npy::open(member)?;
            if other.shape.first() != Some(&array.count) {
                let (shape, count) = (spell(&other.shape), array.count);
                let cause = format!("has the shape {shape}, but there are {count} samples");
                return Err(Error::new(
                    other.file.name(),
                    cause,
                    "Save one row for each",
                ));
            }
            limits::check_tensor(
                other.file.name(),
                other.file.size() / array.count as u64 / other.width as u64,
            )?;
            Ok(other)
        };
        let labels = named(&LABELS).map(beside).transpose()?;
        array.groups = named(group.as_slice()).map(beside).transpose()?;
        array.mask = named(&["attention_mask"]).map(beside).transpose()?;
        // Masks and boxes are not classes.
        array.labels = labels.filter(|labels| labels.shape.len() <= 2);
        // A checksum covers a whole array, so damage would otherwise show only at the last row.
        for Npy { file, .. } in [&array.samples].into_iter().chain(&array.labels) {
            (file
                .stream(0)
                .and_then(|mut all| io::copy(&mut all, &mut io::sink())))
            .map_err(|error| file.unreadable(&error))?;
        }
        Ok(array)
    }
}

fn axes(port: &Port) -> Vec<Option<usize>> {
    match *port {
        Port::Image {
            channels,
            size,
            channels_last,
            ..
        } => {
            let (height, width) = size.unzip();
            match channels_last {
                true => vec![height, width, Some(channels)],
                false => vec![Some(channels), height, width],
            }
        }
        Port::Text { length } => vec![length],
        Port::Tensor { ref shape } => shape.clone(),
    }
}

fn wanted(port: &Port) -> String {
    let sides = axes(port).into_iter();
    let sides: String =
        (sides.map(|side| side.map_or("×any".into(), |n| format!("×{n}")))).collect();
    match port {
        Port::Image { .. } => format!("the model takes N{sides}, or uint8 images as N×H×W×C"),
        Port::Text { .. } => "the model takes whole token ids as N×length".into(),
        Port::Tensor { .. } => format!("the model takes N{sides}"),
    }
}

fn form(array: &Npy, row: &[usize], port: &Port) -> Option<Form> {
    let axes = axes(port);
    let fits = |shape: &[usize]| {
        let mut pairs = shape.iter().zip(&axes);
        shape.len() == axes.len() && pairs.all(|(&side, axis)| axis.is_none_or(|n| n == side))
    };
    // The axis of a single channel or feature is often left out.
    let widened = axes
        .iter()
        .position(|&axis| axis == Some(1))
        .and_then(|at| {
            let (before, after) = row.split_at_checked(at)?;
            Some([before, &[1], after].concat())
        });
    let tensor = [Some(row.to_vec()), widened]
        .into_iter()
        .flatten()
        .find(|shape| fits(shape));
    match (port, array.kind) {
        (_, TypeChar::UnicodeStr) | (Port::Text { .. }, TypeChar::Float) => None,
        (Port::Text { .. }, _) => (row.len() == 1).then_some(Form::Tokens),
        (Port::Image { bytes, .. }, _) if array.holds_bytes() && !(*bytes && tensor.is_some()) => {
            let (shape, axes) = match *row {
                [height, width] => ([height, width, 1], [0, 1, 2]),
                [height, width, channels @ (1 | 3 | 4)] => ([height, width, channels], [0, 1, 2]),
                [channels @ (1 | 3), height, width] => ([channels, height, width], [1, 2, 0]),
                _ => return None,
            };
            Some(Form::Pixels { shape, axes })
        }
        _ => tensor.map(Form::Tensor),
    }
}

impl Container for Array {
    fn count(&self) -> usize {
        self.count
    }

    fn rows(&self) -> Box<dyn Rows> {
        Box::new(ArrayRows {
            file: self.samples.file.clone(),
            form: self.form.clone(),
            samples: self.samples.rows(self.count),
            labels: self.labels.as_ref().map(|labels| labels.rows(self.count)),
            groups: self.groups.as_ref().map(|groups| groups.rows(self.count)),
            mask: self.mask.as_ref().map(|mask| mask.rows(self.count)),
        })
    }
}

struct ArrayRows {
    file: File,
    form: Form,
    samples: NpyRows,
    labels: Option<NpyRows>,
    groups: Option<NpyRows>,
    mask: Option<NpyRows>,
}

impl ArrayRows {
    fn read(&mut self, row: usize) -> io::Result<Row> {
        let body = match &self.form {
            Form::Tensor(shape) => {
                let tensor = ArrayD::from_shape_vec(IxDyn(shape), self.samples.numbers(row)?);
                Body::Tensor(tensor.map_err(io::Error::other)?)
            }
            Form::Pixels { shape, axes } => {
                let pixels = Pixels::from_shape_vec(*shape, self.samples.bytes(row)?);
                Body::Pixels(pixels.map_err(io::Error::other)?.permuted_axes(*axes))
            }
            Form::Tokens => {
                let mut ids = self.samples.numbers(row)?;
                if let Some(mask) = &mut self.mask {
                    let mut mask = mask.numbers(row)?.into_iter();
                    ids.retain(|_| mask.next() != Some(0.0));
                }
                // A negative id becomes one that no vocabulary has.
                Body::Tokens(ids.into_iter().map(|id| id as i32 as u32).collect())
            }
        };
        let label = self.labels.as_mut().map(|labels| labels.label(row));
        let group = self.groups.as_mut().map(|groups| groups.label(row));
        Ok(Row {
            body,
            label: label.transpose()?,
            group: group.transpose()?,
        })
    }
}

impl Rows for ArrayRows {
    fn row(&mut self, row: usize) -> Result<Row> {
        self.read(row).map_err(|error| self.file.unreadable(&error))
    }
}
