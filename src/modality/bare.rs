//! What the samples of a set are, where no model says.

use super::image::Images;
use crate::data::{Columns, Formats, Opening, Reading, Table, Wanted, is_remark};
use crate::files::{File, Kind, is_image};
use crate::model::Bare;

/// Fewer images than this, among as many tables, are their charts.
const MANY_IMAGES: usize = 5;
/// How many files are tried before a set is given up on.
const TRIED: usize = 20;

/// By the first file that shows it. `None` where none does.
pub fn kind_of(files: &[File], columns: &Columns) -> Option<Bare> {
    let is_container = |kind| {
        matches!(
            kind,
            Kind::Npy | Kind::Npz | Kind::Text | Kind::Table | Kind::Json | Kind::Parquet
        )
    };
    let containers = files
        .iter()
        .filter(|file| is_container(Kind::of(file)) && !is_remark(file));
    let images = files
        .iter()
        .filter(|file| Kind::of(file) == Kind::Image)
        .count();
    if images >= MANY_IMAGES || images > containers.clone().count() {
        return Some(Bare::Images);
    }
    let reading = Reading::new(files, columns, None);
    let held = containers.take(TRIED).find_map(|file| {
        Some(match Kind::of(file) {
            Kind::Text if reading.text_per_file => Bare::Texts,
            Kind::Npy | Kind::Npz => match Images(None).open(file, &reading) {
                Ok(Opening::Many(array)) if array.count() > 1 => Bare::Images,
                _ => Bare::Numbers,
            },
            _ => match Table::holds(file, &reading).ok()? {
                Wanted::Images => Bare::Images,
                Wanted::Texts => Bare::Texts,
                _ => Bare::Numbers,
            },
        })
    });
    held.or_else(|| (images > 0 || files.iter().take(TRIED).any(is_image)).then_some(Bare::Images))
}
