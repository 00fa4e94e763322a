//! The files that texts come in.

use crate::Result;
use crate::data::{
    Array, ArrayForms, Body, Element, Form, Formats, Lines, Opening, Reading, Table, Wanted,
    unwanted,
};
use crate::files::{File, Kind, decode_text, limits, utf8};

pub struct Texts;

impl Formats for Texts {
    fn open(&self, file: &File, reading: &Reading) -> Result<Opening> {
        Ok(match Kind::of(file) {
            Kind::Text if reading.text_per_file => Opening::Single,
            Kind::Text => Lines::open(utf8(file)?)?.into(),
            Kind::Json | Kind::Table | Kind::Parquet => {
                Table::open(file, Wanted::Texts, reading)?.into()
            }
            Kind::Npy => Array::npy(file.clone(), self)?.into(),
            Kind::Npz => Array::npz(file, self, reading.group)?.into(),
            _ => {
                return Err(unwanted(
                    file,
                    "text",
                    "Give .txt, CSV, TSV, JSON Lines or Parquet files",
                ));
            }
        })
    }

    fn single(&self, file: &File) -> Result<Body> {
        decode_text(file.name(), &file.read(limits::TEXT_BYTES)?).map(Body::Text)
    }

    fn could_hold(&self, _: Kind) -> bool {
        true
    }
}

impl ArrayForms for Texts {
    fn form(&self, row: &[usize], element: Element) -> Option<Form> {
        (row.len() == 1 && element != Element::Real).then_some(Form::Tokens)
    }

    fn wanted(&self) -> String {
        "the model takes whole token ids as N×length".into()
    }
}
