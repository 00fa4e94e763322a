//! The files that numbers come in.

use crate::Result;
use crate::data::{
    Array, ArrayForms, Element, Form, Formats, Opening, Reading, Table, Wanted, takes, tensor_form,
    unwanted,
};
use crate::files::{File, Kind};

/// The axes of one input of the model, if there is one. `None` marks an axis of any length.
pub struct Tensors(pub Option<Vec<Option<usize>>>);

impl Formats for Tensors {
    fn open(&self, file: &File, reading: &Reading) -> Result<Opening> {
        Ok(match Kind::of(file) {
            Kind::Table | Kind::Text | Kind::Json | Kind::Parquet => {
                let wanted = self.0.as_ref().map_or(Wanted::Cells, |axes| {
                    Wanted::Numbers(axes.iter().copied().product())
                });
                Table::open(file, wanted, reading)?.into()
            }
            Kind::Npy => Array::npy(file.clone(), self)?.into(),
            Kind::Npz => Array::npz(file, self, reading.group)?.into(),
            _ => {
                return Err(unwanted(
                    file,
                    "numbers",
                    "Give a table, or a .npy or .npz array",
                ));
            }
        })
    }

    fn could_hold(&self, kind: Kind) -> bool {
        kind != Kind::Json
    }
}

impl ArrayForms for Tensors {
    fn form(&self, row: &[usize], _: Element) -> Option<Form> {
        match &self.0 {
            Some(axes) => tensor_form(row, axes),
            None => Some(Form::Tensor(if row.is_empty() {
                vec![1]
            } else {
                row.into()
            })),
        }
    }

    fn wanted(&self) -> String {
        self.0
            .as_deref()
            .map_or("it must hold numbers".into(), takes)
    }
}
