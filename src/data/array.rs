//! Samples in `.npy` and `.npz` files.

use std::io;

use ndarray::{ArrayD, IxDyn};
use npyz::TypeChar;

use super::container::{Container, Row, Rows};
use super::npy::{Npy, NpyRows};
use super::raw::{Body, Pixels};
use crate::files::{File, archive, limits};
use crate::words::{listed, spell};
use crate::{Error, Result};

const SAMPLES: [&str; 10] = [
    "x",
    "images",
    "data",
    "input",
    "inputs",
    "input_ids",
    "pixel_values",
    "embeddings",
    "features",
    "arr_0",
];
pub(super) const LABELS: [&str; 6] = ["y", "label", "labels", "target", "targets", "arr_1"];

/// What one row of the array is.
#[derive(Clone)]
pub enum Form {
    Tensor(Vec<usize>),
    /// 8-bit images, which go through the recipe. The axes are height, width and channels in turn.
    Pixels {
        shape: [usize; 3],
        axes: [usize; 3],
    },
    Tokens,
}

/// The type of an array's values, as far as it tells what they are.
#[derive(Clone, Copy, PartialEq)]
pub enum Element {
    Byte,
    Whole,
    Real,
}

/// The arrays that one kind of sample comes in.
pub trait ArrayForms {
    /// What a row of this shape is, if it is a sample.
    fn form(&self, row: &[usize], element: Element) -> Option<Form>;

    /// A clause that says which shapes are taken.
    fn wanted(&self) -> String;
}

/// A ready tensor, if a row fits these axes. `None` marks one of any length.
pub fn tensor_form(row: &[usize], axes: &[Option<usize>]) -> Option<Form> {
    let fits = |shape: &Vec<usize>| {
        let mut pairs = shape.iter().zip(axes);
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
    let shapes = [Some(row.to_vec()), widened];
    shapes.into_iter().flatten().find(fits).map(Form::Tensor)
}

/// As in `the model takes N×3×any×any`.
pub fn takes(axes: &[Option<usize>]) -> String {
    let side = |side: &Option<usize>| side.map_or("×any".into(), |n| format!("×{n}"));
    format!(
        "the model takes N{}",
        axes.iter().map(side).collect::<String>()
    )
}

pub struct Array {
    samples: Npy,
    count: usize,
    form: Form,
    labels: Option<Npy>,
    groups: Option<Npy>,
    mask: Option<Npy>,
}

impl Array {
    pub fn npy(file: File, forms: &dyn ArrayForms) -> Result<Self> {
        let samples = Npy::open(file)?;
        let shape = &samples.shape[..];
        let element = match (samples.kind, samples.width) {
            (TypeChar::UnicodeStr | TypeChar::ByteStr, _) => None,
            (TypeChar::Float, _) => Some(Element::Real),
            (TypeChar::Uint, 1) => Some(Element::Byte),
            _ => Some(Element::Whole),
        };
        let form = |row: &[usize]| forms.form(row, element?);
        let batch = shape
            .split_first()
            .and_then(|(&count, row)| Some((count, form(row)?)));
        let single = form(shape).map(|form| (1, form));
        // Height × width × 3 could also be read as many narrow grey images.
        let found = match single {
            Some((_, Form::Pixels { .. })) if shape.len() == 2 || shape[2] == 3 => single,
            _ => batch.or(single),
        };
        let name = samples.file.name();
        let Some((count, form)) = found else {
            let cause = format!("has the shape {}, but {}", spell(shape), forms.wanted());
            return Err(Error::new(name, cause, "Save the samples in that form"));
        };
        let values = shape.iter().map(|&side| side as u64).product::<u64>() / count as u64;
        match form {
            Form::Pixels { shape, axes } => {
                limits::check_image(name, shape[axes[1]] as u64, shape[axes[0]] as u64)?;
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

    pub fn npz(file: &File, forms: &dyn ArrayForms, group: Option<&str>) -> Result<Self> {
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
            Some(member) => Self::npy(member, forms)?,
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
            time: None,
        })
    }
}

impl Rows for ArrayRows {
    fn row(&mut self, row: usize) -> Result<Row> {
        self.read(row).map_err(|error| self.file.unreadable(&error))
    }
}
