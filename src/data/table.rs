//! Samples in the rows of a table, whatever its format.

use std::sync::Arc;

use ndarray::Array1;

use super::cells::{number, vector};
use super::container::{Container, Reading, Row, Rows};
use super::heading::{Roles, Sort, Wanted};
use super::layout::Layout;
use super::raw::{Body, Cell, Nature};
use super::records::Record;
use super::sheet::Sheet;
use super::time::When;
use super::{delimited, json, parquet};
use crate::error::Loss;
use crate::files::{File, Kind, utf8};
use crate::words::listed;
use crate::{Error, Result};

#[derive(Clone)]
pub struct Table {
    file: File,
    sheet: Arc<Sheet>,
    roles: Arc<Roles>,
    wanted: Wanted,
    /// Its times are those of the samples, by their column's name or because the user says so.
    timed: bool,
    /// Of the values.
    names: Arc<[String]>,
    /// Of all columns, with the nature of those that are compared.
    natures: Arc<[(String, Option<Nature>)]>,
}

fn sheet(file: &File, wanted: Wanted, reading: &Reading) -> Result<Sheet> {
    match Kind::of(file) {
        Kind::Parquet => parquet::open(file.clone(), wanted == Wanted::Cells),
        Kind::Json => json::open(utf8(file)?),
        _ => delimited::open(utf8(file)?, wanted, reading),
    }
}

impl Table {
    /// What a table's rows are, where no model says. A `.txt` file is one only if it holds numbers alone.
    pub fn holds(file: &File, reading: &Reading) -> Result<Wanted> {
        let heading =
            |wanted| Layout::find(&utf8(file)?, wanted, reading).map(|layout| layout.heading);
        Ok(match Kind::of(file) {
            Kind::Text
                if heading(Wanted::Cells)?
                    .sorts
                    .iter()
                    .all(|sort| sort.is_numeric()) =>
            {
                Wanted::Cells
            }
            Kind::Text => Wanted::Texts,
            Kind::Table => heading(Wanted::Texts)?.holds(reading),
            _ => sheet(file, Wanted::Cells, reading)?.heading.holds(reading),
        })
    }

    pub fn open(file: &File, wanted: Wanted, reading: &Reading) -> Result<Self> {
        let sheet = sheet(file, wanted, reading)?;
        let (heading, roles) = (&sheet.heading, sheet.heading.roles(file, wanted, reading)?);
        let nature = |column: usize| match heading.sorts[column] {
            Sort::Number | Sort::Counter => Nature::Number,
            Sort::Flag => Nature::Flag,
            _ => Nature::Category,
        };
        let natures = (0..heading.width()).map(|column| {
            (
                heading.key(column),
                roles.values.contains(&column).then(|| nature(column)),
            )
        });
        Ok(Self {
            file: file.clone(),
            timed: reading.columns.time_column.is_some() || heading.named_time().is_some(),
            names: roles
                .values
                .iter()
                .filter_map(|&column| heading.names.get(column).cloned())
                .collect(),
            natures: natures.collect(),
            roles: roles.into(),
            sheet: sheet.into(),
            wanted,
        })
    }

    /// The column whose lists are the samples.
    fn vector(&self) -> Option<usize> {
        match (self.wanted, &self.roles.values[..]) {
            (Wanted::Numbers(_) | Wanted::Cells, &[column])
                if matches!(self.sheet.heading.sorts[column], Sort::Vector(_)) =>
            {
                Some(column)
            }
            _ => None,
        }
    }

    fn parse(&self, mut record: Record) -> Result<Row> {
        let (heading, roles) = (&self.sheet.heading, &self.roles);
        if record.width() > heading.width() {
            let (line, has, wanted) = (record.line, record.width(), heading.width());
            let cause = format!("has {has} cells at line {line}, where the table has {wanted}");
            let remedy = "Put cells that contain the separator in quotes";
            return Err(Error::new(self.file.name(), cause, remedy));
        }
        let (bytes, [noun, line]) = (record.bytes.take(), heading.nouns);
        let lacks = |what: &str| {
            let cause = format!(
                "has no {what} in {noun} {} at {line} {}",
                heading.name(roles.values[0]),
                record.line
            );
            Error::new(self.file.name(), cause, "Fill it in or drop it")
        };
        let cell = |column: usize| String::from(record.cell(column));
        let [label, group] = [roles.label, roles.group].map(|column| column.map(cell));
        let time = (roles.time).and_then(|column| When::read(record.cell(column)));
        let body = match (self.wanted, self.vector(), &roles.values[..]) {
            (_, Some(column), _) => Body::Tensor(
                Array1::from(vector(record.cell(column)).ok_or_else(|| lacks("list of numbers"))?)
                    .into_dyn(),
            ),
            (Wanted::Images, ..) => Body::Encoded(bytes.ok_or_else(|| lacks("image"))?),
            (Wanted::Numbers(_), ..) => Body::Row(Arc::clone(&self.names), self.numbers(&record)?),
            (Wanted::Cells, ..) => {
                record.cells.resize(heading.width(), String::new());
                let cells = record.cells.into_iter().map(|text| Cell {
                    number: number(&text, self.sheet.decimal_comma),
                    text,
                });
                Body::Cells(Arc::clone(&self.natures), cells.collect())
            }
            (.., &[first, second]) => Body::Pair([first, second].map(cell)),
            (.., values) => Body::Text(cell(values[0])),
        };
        Ok(Row {
            body,
            label,
            group,
            time,
        })
    }

    fn numbers(&self, record: &Record) -> Result<Vec<f32>> {
        let (heading, columns) = (&self.sheet.heading, &self.roles.values);
        let read = |column: usize| number(record.cell(column), self.sheet.decimal_comma);
        let gaps = || {
            let gaps = columns
                .iter()
                .zip(1usize..)
                .filter(|(column, _)| read(**column).is_none());
            let names = gaps.map(|(&column, number)| {
                (heading.names.get(column).cloned()).unwrap_or_else(|| number.to_string())
            });
            Loss::Cells(names.collect())
        };
        let values = columns.iter().map(|&column| {
            read(column).ok_or_else(|| heading.no_number(&self.file, record, column).losing(gaps()))
        });
        values.collect()
    }
}

impl Container for Table {
    fn count(&self) -> usize {
        self.sheet.count
    }

    fn rows(&self) -> Box<dyn Rows> {
        let Roles {
            values,
            label,
            group,
            time,
        } = &*self.roles;
        let sorts = &self.sheet.heading.sorts;
        // What one table takes for codes may be compared, because the reference has categories there.
        let spare = (0..sorts.len()).filter(|&column| {
            self.wanted == Wanted::Cells && self.vector().is_none() && sorts[column] != Sort::Image
        });
        let mut columns: Vec<usize> = values
            .iter()
            .chain(label)
            .chain(group)
            .chain(time)
            .copied()
            .chain(spare)
            .collect();
        columns.sort_unstable();
        columns.dedup();
        let (table, mut record) = (self.clone(), (self.sheet.fetch)(columns));
        Box::new(move |row| table.parse(record(row)?))
    }

    fn is_timed(&self) -> bool {
        self.timed
    }

    fn notes(&self) -> Vec<String> {
        let (heading, roles) = (&self.sheet.heading, &self.roles);
        let names =
            |columns: &[usize]| Vec::from_iter(columns.iter().map(|&column| heading.name(column)));
        let from = |what: &str| {
            format!(
                "{what} were read from {} {}.",
                heading.nouns[0],
                names(&roles.values).join(", each paired with ")
            )
        };
        let mut others = Vec::from_iter(0..heading.width());
        others.retain(|column| {
            !roles.values.contains(column)
                && !heading.is_index(*column)
                && ![roles.group, roles.time, roles.label].contains(&Some(*column))
        });
        let choice = match self.wanted {
            _ if heading.width() == 1 => None,
            _ if self.vector().is_some() => Some(from("Vectors")),
            Wanted::Texts => Some(from("Texts")),
            Wanted::Cells if !others.is_empty() => Some(format!(
                "These columns were not compared: {}. --feature-columns chooses which are.",
                listed(&names(&others))
            )),
            _ => None,
        };
        let totals = self
            .sheet
            .totalled
            .then(|| "A table's last row holds totals, and was left out.".into());
        choice.into_iter().chain(totals).collect()
    }
}
