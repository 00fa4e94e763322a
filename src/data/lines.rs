//! Texts that come one to a line.

use super::container::{Container, Rows};
use super::raw::Body;
use super::records::{LINES, count_lines, fetch};
use crate::Result;
use crate::files::File;

pub struct Lines {
    file: File,
    count: usize,
}

impl Lines {
    pub fn open(file: File) -> Result<Self> {
        Ok(Self {
            count: count_lines(&file)?,
            file,
        })
    }
}

impl Container for Lines {
    fn count(&self) -> usize {
        self.count
    }

    fn rows(&self) -> Box<dyn Rows> {
        let mut line = fetch(self.file.clone(), LINES, 0);
        Box::new(move |row| Ok(Body::Text(line(row)?.cell(0).into()).into()))
    }
}
