//! Files to samples.

mod arrays;
mod formats;
mod images;
mod libraries;
mod mutations;
mod perturbations;
mod recipes;
mod sets;
mod tables;

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::PathBuf;

use bytes::Bytes;
use driftloupe::Result;
use driftloupe::data::{Body, Columns, Dataset, Pixels, Raw};
use driftloupe::files::File;
use driftloupe::modality::{Config, Preparer, RecipeOptions, Sample, formats, image::Picture};
use driftloupe::model::{ImagePort, Port};
use serde_json::json;

pub const TEXT: Port = Port::Text { length: None };

pub fn image_port(channels: usize, size: Option<(usize, usize)>) -> Port {
    Port::Image(ImagePort {
        channels,
        size,
        channels_last: false,
        levels: driftloupe::model::Levels::Unknown,
        masked: false,
    })
}

pub fn features(count: usize) -> Port {
    Port::Tensor {
        shape: vec![Some(count)],
    }
}

pub fn fixture(name: &str) -> Vec<u8> {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/images");
    std::fs::read(folder.join(name)).unwrap()
}

pub fn file(name: &str, content: impl AsRef<[u8]>) -> File {
    File::from_bytes(name, content.as_ref().to_vec())
}

/// The preparer for a model with these companions.
pub fn configured(
    port: &Port,
    companions: &[(&str, &[u8])],
    options: &RecipeOptions,
) -> Result<Preparer> {
    let companion = |wanted: &str| {
        let found = companions.iter().find(|(name, _)| *name == wanted);
        found.map(|(_, content)| Bytes::copy_from_slice(content))
    };
    Preparer::resolve(
        &Config::read(&companion, &BTreeMap::new())?,
        port,
        options,
        Default::default(),
    )
}

pub fn conventional(port: &Port) -> Preparer {
    let tokenizer = tokenizer();
    configured(
        port,
        &[("tokenizer.json", tokenizer.as_bytes())],
        &RecipeOptions::default(),
    )
    .unwrap()
}

pub fn raw(body: Body) -> Raw {
    Raw::new("sample", body)
}

pub fn pixels(sample: &Sample) -> &Pixels {
    &sample.content::<Picture>().unwrap().pixels
}

pub fn open(files: Vec<File>, port: &Port) -> Result<Dataset> {
    open_columns(files, port, &Columns::default())
}

pub fn open_columns(files: Vec<File>, port: &Port, columns: &Columns) -> Result<Dataset> {
    Dataset::open(files, formats(port), columns, Default::default())
}

pub fn read_all(data: &Dataset) -> Vec<Result<Raw>> {
    let mut reader = data.reader();
    (0..data.len()).map(|index| reader.read(index)).collect()
}

pub fn npy(descr: &str, shape: &[usize], data: &[u8]) -> Vec<u8> {
    let shape: String = shape.iter().map(|side| format!("{side},")).collect();
    let (descr, fortran) = descr
        .strip_suffix(" F")
        .map_or((descr, "False"), |it| (it, "True"));
    let header =
        format!("{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': ({shape})}}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(header.len() as u16).to_le_bytes()[..],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for (name, content) in entries {
        let options = options.compression_method(zip::CompressionMethod::DEFLATE);
        writer.start_file(*name, options).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// BERT's rules, with a vocabulary of nine.
pub fn tokenizer() -> String {
    let words = [
        "[PAD]", "[UNK]", "[CLS]", "[SEP]", "a", "fine", "film", "##s", "dull",
    ];
    let vocab: BTreeMap<_, _> = words
        .iter()
        .enumerate()
        .map(|(id, word)| (word, id))
        .collect();
    json!({
        "version": "1.0",
        "added_tokens": [],
        "normalizer": { "type": "Lowercase" },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 2], "sep": ["[SEP]", 3] },
        "model": {
            "type": "WordPiece",
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
            "vocab": vocab,
        },
    })
    .to_string()
}
