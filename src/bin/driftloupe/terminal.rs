//! Results on standard output, and progress and remarks on standard error.

use std::io::{self, Write};

use driftloupe::{Error, Result};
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

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value);
    write(&json.map_err(|error| Error::new("--json", error.to_string(), "Please report this"))?)
}

pub fn remark(text: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr().lock(), "{}", plain(text));
}

/// Drawn only on a terminal, and gone when dropped.
pub fn progress(stage: &str, count: usize) -> ProgressBar {
    let template = "{prefix} {wide_bar} {human_pos}/{human_len}, {eta} left";
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(count as u64)
        .with_style(style)
        .with_prefix(plain(stage))
        .with_finish(ProgressFinish::AndClear)
}

/// Rows of cells in aligned columns, indented. The first column is set left and the rest right.
pub fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let cells = rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| cell.chars().count()).max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(column, cell)| match column {
            0 => format!("  {cell:<0$}", width(0)),
            _ => format!("  {cell:>0$}", width(column)),
        });
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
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
