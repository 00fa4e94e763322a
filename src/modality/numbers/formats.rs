//! The files that numbers come in.

use crate::Result;
use crate::data::{
    Array, ArrayForms, Element, Form, Formats, Opening, Reading, Table, takes, tensor_form,
    unwanted,
};
use crate::files::{File, Kind, utf8};

/// The axes of one input. `None` marks one of any length.
pub struct Tensors(pub Vec<Option<usize>>);

impl Formats for Tensors {
    fn open(&self, file: &File, reading: &Reading) -> Result<Opening> {
        let Reading { columns, group, .. } = *reading;
        Ok(match Kind::of(file) {
            Kind::Table | Kind::Text => {
                let features = self.0.iter().copied().product();
                Table::of_numbers(utf8(file)?, columns, group, features)?.into()
            }
            Kind::Npy => Array::npy(file.clone(), self)?.into(),
            Kind::Npz => Array::npz(file, self, group)?.into(),
            _ => {
                return Err(unwanted(
                    file,
                    "numbers",
                    "Give a CSV table, or a .npy or .npz array",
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
        tensor_form(row, &self.0)
    }

    fn wanted(&self) -> String {
        takes(&self.0)
    }
}
