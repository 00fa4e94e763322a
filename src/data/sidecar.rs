//! What a `metadata.csv` or `metadata.jsonl` says of the files beside and below it.

use std::collections::HashMap;

use super::container::{Container, Reading, Row};
use super::grouping::Grouping;
use super::heading::Wanted;
use super::raw::Body;
use super::table::Table;
use super::unpacked::Unpacked;
use crate::error::Loss;
use crate::files::{File, Kind, composed};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Sidecars {
    /// By a file's whole name.
    rows: HashMap<String, Row>,
    /// They give the times of the samples.
    pub timed: bool,
}

pub(super) fn is_sidecar(file: &File) -> bool {
    file.stem() == "metadata" && matches!(Kind::of(file), Kind::Table | Kind::Json | Kind::Parquet)
}

impl Sidecars {
    /// Those that describe any file leave the set, and so do all beside images.
    pub fn take(set: &mut Unpacked, reading: &Reading, grouping: &Grouping) -> Result<Self> {
        let mut all = Self::default();
        let sidecars: Vec<File> = set
            .files
            .iter()
            .filter(|file| is_sidecar(file))
            .cloned()
            .collect();
        let images = set.files.iter().any(|file| Kind::of(file) == Kind::Image);
        let named = reading.columns.label_column.is_some() || reading.columns.time_column.is_some();
        for sidecar in &sidecars {
            let read = all.read(sidecar, reading).and_then(|()| {
                let mut below = set
                    .files
                    .iter()
                    .filter(|file| file.name().starts_with(sidecar.folder()));
                let remedy = "Give each file's path from this folder in a column named file_name";
                below
                    .find_map(|file| all.of(file))
                    .map(drop)
                    .ok_or_else(|| Error::new(sidecar.name(), "names none of the files", remedy))
            });
            match read {
                Err(error) if images && named => return Err(error),
                Err(error) if images => set.skipped.push(error.losing(Loss::Nothing)),
                Err(_) => continue,
                Ok(()) => {}
            }
            set.files.retain(|file| file.name() != sidecar.name());
        }
        // The images would otherwise pass for one group, and a camera that moved would be lost among the rest.
        if let (Some(sidecar), Grouping::Named(column, None), true) =
            (sidecars.first(), grouping, images)
            && !set
                .files
                .iter()
                .any(|file| all.of(file).is_some_and(|row| row.group.is_some()))
        {
            let cause = format!("gives no image a value for “{column}”");
            let remedy = "Give it that column and file_name, with one line for each image and its path from this folder";
            return Err(Error::new(sidecar.name(), cause, remedy));
        }
        Ok(all)
    }

    fn read(&mut self, sidecar: &File, reading: &Reading) -> Result<()> {
        let table = Table::open(sidecar, Wanted::Paths, reading)?;
        let mut rows = table.rows();
        // A damaged line costs its own file's label alone.
        for row in (0..table.count()).flat_map(|row| rows.row(row)) {
            if let Body::Text(path) = &row.body {
                let path = path.replace('\\', "/");
                self.rows.insert(
                    composed(&format!(
                        "{}{}",
                        sidecar.folder(),
                        path.trim_start_matches("./")
                    )),
                    row,
                );
            }
        }
        self.timed |= table.is_timed();
        Ok(())
    }

    pub fn of(&self, file: &File) -> Option<&Row> {
        match self.rows.is_empty() {
            true => None,
            false => self.rows.get(&composed(file.name())),
        }
    }
}
