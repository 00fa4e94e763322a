//! Results on standard output, and progress and remarks on standard error.

use std::io::{self, Write};

use crate::native::Progress;
use crate::report::{EarlyVerdict, Grid, Line};
use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A file's name must not be able to send commands to the terminal.
fn plain(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

fn write(text: &str) -> Result<()> {
    match writeln!(io::stdout().lock(), "{text}") {
        // A reader such as `head` has seen enough, and the exit code still tells the verdict.
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let cause = format!("cannot be written ({error})");
            Err(Error::new("standard output", cause, "Check where it leads"))
        }
        _ => Ok(()),
    }
}

pub fn print(text: &str) -> Result<()> {
    write(&plain(text.trim_end()))
}

/// As JSON, or else as `words` lays it out.
pub fn print_result<T: serde::Serialize>(
    value: &T,
    json: bool,
    words: impl FnOnce(&T) -> String,
) -> Result<()> {
    if !json {
        return print(&words(value));
    }
    let json = serde_json::to_string_pretty(value);
    write(&json.map_err(|error| Error::new("--json", error.to_string(), "Please report this"))?)
}

pub fn remark(text: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{}", plain(text));
}

/// Drawn only on a terminal, and gone when dropped.
pub struct Bar(ProgressBar);

impl Default for Bar {
    fn default() -> Self {
        let template = "{prefix} {wide_bar} {human_pos}/{human_len}, {eta} left";
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(
            ProgressBar::new(0)
                .with_style(style)
                .with_finish(ProgressFinish::AndClear),
        )
    }
}

impl Bar {
    pub fn remark(&self, text: &str) {
        self.0.suspend(|| remark(text));
    }
}

impl Progress for Bar {
    fn start(&self, samples: usize) {
        self.0.reset();
        self.0.set_length(samples as u64);
    }

    fn stage(&self, name: &str) {
        self.0.set_prefix(plain(name));
    }

    fn advance(&self, samples: usize) {
        self.0.inc(samples as u64);
    }

    fn verdict(&self, verdict: &EarlyVerdict) {
        self.remark(wrap("Early verdict: ", &verdict.summary).trim_end());
    }
}

/// Some rows of a table in aligned columns, without those whose cells are too long for a line.
pub fn table<'a>(grid: &Grid, rows: impl IntoIterator<Item = &'a Line>) -> String {
    let columns = grid
        .columns
        .iter()
        .filter(|column| !["why", "nearest"].contains(&column.key));
    let rows = Vec::from_iter(rows);
    let mut lines = vec![String::new(); rows.len() + 1];
    for column in columns {
        let cells = || {
            [column.title.as_str()]
                .into_iter()
                .chain(rows.iter().map(|row| row.get(column.key)))
        };
        let width = cells().map(|cell| cell.chars().count()).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells()) {
            *line += &if column.words {
                format!("  {cell:<width$}")
            } else {
                format!("  {cell:>width$}")
            };
        }
    }
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect()
}

/// Lines of at most 100 characters: the first after `lead`, and the rest indented as far.
pub fn wrap(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.chars().count());
    let options = textwrap::Options::new(100)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options) + "\n"
}
