//! The samples of a reference or a target: counted and ordered first, read one at a time later.

use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed};

use super::annotations::{self, is_pictures, is_structure};
use super::array::LABELS;
use super::cells::tidy;
use super::columns::Columns;
use super::container::{Container, Formats, Opening, Reading, Row, Rows};
use super::grouping::Grouping;
use super::raw::{Origin, Raw};
use super::sidecar::Sidecars;
use super::unpacked::Unpacked;
use crate::error::Loss;
use crate::files::{ARCHIVE, FRAMEWORK, File, Kind, composed, is_companion, limits, natural};
use crate::{Error, Result};

const ONE_TEXT: &str = "Each .txt file was read as one text.";

struct Part {
    file: File,
    /// The index of its first sample.
    first: usize,
    /// The index of the first sample of its folder, or of its own where it holds many.
    series: usize,
    /// `None` where the file is one sample.
    container: Option<Box<dyn Container>>,
}

/// The same files give the same indices whatever their order, so workers can share samples by index.
pub struct Dataset {
    parts: Vec<Part>,
    count: usize,
    formats: Box<dyn Formats>,
    /// The files lie in several folders, whose names are then taken for classes.
    foldered: bool,
    /// The length of the folders that all names start with.
    root: usize,
    grouping: Grouping,
    sidecars: Sidecars,
    fingerprint: u64,
    skipped: Vec<Error>,
    notes: Vec<String>,
}

impl Dataset {
    /// Fails only if there is no sample at all.
    pub fn open(
        files: impl Into<Unpacked>,
        formats: Box<dyn Formats>,
        columns: &Columns,
        grouping: Grouping,
    ) -> Result<Self> {
        let (mut set, mut notes): (Unpacked, _) = (files.into(), Vec::new());
        if formats.is_annotated()
            && let annotations @ 1.. = annotations::remove(&mut set.files)
        {
            notes.push(format!(
                "{} passed over: no boxes or masks are read.",
                if annotations == 1 {
                    "An annotation file was"
                } else {
                    "Annotation files were"
                }
            ));
        }
        let reading = Reading::new(&set.files, columns, grouping.column());
        let sidecars = Sidecars::take(&mut set, &reading, &grouping)?;
        let Unpacked {
            files, mut skipped, ..
        } = set;
        let (mut parts, mut count) = (Vec::<Part>::with_capacity(files.len()), 0usize);
        for file in files {
            match formats.open(&file, &reading) {
                Ok(opening) => {
                    let (container, remarks) = match opening {
                        Opening::Single => (
                            None,
                            Vec::from_iter(
                                (Kind::of(&file) == Kind::Text).then(|| ONE_TEXT.into()),
                            ),
                        ),
                        Opening::Many(container) => {
                            let remarks = container.notes();
                            (Some(container), remarks)
                        }
                    };
                    let first = count;
                    count = count.saturating_add(container.as_ref().map_or(1, |c| c.count()));
                    if count > limits::SAMPLES {
                        let cause = format!("goes past the limit of {} samples", limits::SAMPLES);
                        return Err(Error::new(file.name(), cause, "Profile the data in parts"));
                    }
                    for remark in remarks {
                        if !notes.contains(&remark) {
                            notes.push(remark);
                        }
                    }
                    let earlier = parts.last().filter(|earlier| {
                        container.is_none() && earlier.file.folder() == file.folder()
                    });
                    parts.push(Part {
                        series: earlier.map_or(first, |earlier| earlier.series),
                        file,
                        first,
                        container,
                    });
                }
                Err(error) => skipped.push(error.losing(loss(&file, formats.as_ref()))),
            }
        }
        skipped.sort_by(|a, b| natural(&a.subject, &b.subject));
        if count == 0 {
            let remedy = "Give a folder, a zip, images, texts, a table or an array";
            let nothing = || Error::new("the data", "holds no files", remedy);
            return Err(skipped.into_iter().next().unwrap_or_else(nothing));
        }
        let mut folders = parts.iter().map(|part| folder(&part.file));
        let foldered = folders.clone().any(|name| name != folder(&parts[0].file))
            && !folders.all(is_structure);
        Ok(Self {
            root: root(&parts),
            grouping,
            sidecars,
            fingerprint: fingerprint(&parts, count),
            parts,
            count,
            formats,
            foldered,
            skipped,
            notes,
        })
    }

    /// At least 1. A sample may still turn out to be unreadable.
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The files that could not be opened, and so have no index.
    pub fn skipped(&self) -> &[Error] {
        &self.skipped
    }

    /// Choices that were made for the user, as sentences.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether a table or a sidecar gives the time of every part.
    pub fn is_timed(&self) -> bool {
        let timed = |part: &Part| {
            part.container
                .as_ref()
                .map_or(self.sidecars.timed, |rows| rows.is_timed())
        };
        self.parts.iter().all(timed)
    }

    /// Of the files' order, names and sizes, wherever their folder lies. No content is read for it.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    fn part(&self, index: usize) -> usize {
        self.parts.partition_point(|part| part.first <= index) - 1
    }

    pub fn name(&self, index: usize) -> String {
        let part = &self.parts[self.part(index)];
        match &part.container {
            Some(rows) if rows.count() > 1 => {
                format!("{}[{}]", part.file.name(), index - part.first)
            }
            _ => part.file.name().into(),
        }
    }

    /// The index of the sample with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        let within = name
            .strip_suffix(']')
            .and_then(|name| name.rsplit_once('['));
        let within = within.and_then(|(file, row)| Some((file, row.parse().ok()?)));
        [(name, 0)]
            .into_iter()
            .chain(within)
            .find_map(|(file, row)| {
                let at = self
                    .parts
                    .binary_search_by(|part| natural(part.file.name(), file));
                let index = self.parts[at.ok()?].first.checked_add(row)?;
                (index < self.count && self.name(index) == name).then_some(index)
            })
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader {
            dataset: self,
            cursor: Cursor::default(),
        }
    }

    /// [`Reader::read`] for an owner that cannot keep a borrow.
    pub fn read(&self, cursor: &mut Cursor, index: usize) -> Result<Raw> {
        let name = self.name(index);
        if index >= self.count {
            return Err(Error::new(
                name,
                "does not exist",
                "Ask for an earlier sample",
            ));
        }
        let at = self.part(index);
        let part = &self.parts[at];
        let row = match &part.container {
            None => {
                self.formats
                    .single(&part.file)
                    .map(|body| match self.sidecars.of(&part.file) {
                        Some(listed) => Row {
                            body,
                            label: listed.label.clone(),
                            group: listed.group.clone(),
                            time: listed.time,
                        },
                        None => body.into(),
                    })
            }
            Some(container) => {
                cursor.0.take_if(|(open, _)| *open != at);
                let (_, rows) = cursor.0.get_or_insert_with(|| (at, container.rows()));
                rows.row(index - part.first)
            }
        };
        match row {
            Ok(row) => Ok(Raw {
                name,
                origin: self.origin(part, &row),
                label: match row.label {
                    Some(label) => tidy(&label),
                    None => self.folder_label(index),
                },
                body: row.body,
            }),
            Err(error) => Err(error.about(name)),
        }
    }

    /// The name of a sample's folder, where the files lie in several.
    pub fn folder_label(&self, index: usize) -> Option<String> {
        tidy(folder(&self.parts[self.part(index)].file)).filter(|_| self.foldered)
    }

    fn origin(&self, part: &Part, row: &Row) -> Origin {
        let file = &part.file;
        let folders = file.folder()[self.root..].split_terminator('/');
        let mut groups: Vec<String> = folders
            .filter(|folder| !is_pictures(folder))
            .map(composed)
            .collect();
        let mut foldered = matches!(self.grouping, Grouping::Default | Grouping::Folder);
        match &self.grouping {
            Grouping::Default => {
                if let Some(group) = &row.group {
                    (groups, foldered) = (Vec::from_iter(tidy(group)), false);
                }
            }
            Grouping::None => groups.clear(),
            Grouping::Folder => {
                let many = part
                    .container
                    .as_ref()
                    .is_some_and(|container| container.count() > 1);
                groups.extend((many && self.parts.len() > 1).then(|| composed(file.base())));
            }
            Grouping::Named(..) => {
                let listed = || self.sidecars.of(file)?.group.clone();
                let found = || self.grouping.find(file.base(), &row.body, row.time);
                let group = row.group.clone().or_else(listed).or_else(found);
                groups = Vec::from_iter(group.and_then(|group| tidy(&group)));
            }
        }
        Origin {
            series: xxh3_64_with_seed(&(part.series as u64).to_le_bytes(), self.fingerprint),
            groups,
            foldered,
            time: row.time,
            folder_label: row.label.is_none() && self.foldered,
        }
    }
}

/// The container that was read last, and the place in it. It belongs to one dataset.
#[derive(Default)]
pub struct Cursor(Option<(usize, Box<dyn Rows>)>);

/// Reads samples for one thread. Rising indices are fastest.
pub struct Reader<'a> {
    dataset: &'a Dataset,
    cursor: Cursor,
}

impl Reader<'_> {
    /// An error concerns that sample alone, and has its name as the subject.
    pub fn read(&mut self, index: usize) -> Result<Raw> {
        self.dataset.read(&mut self.cursor, index)
    }
}

/// Whether a file only lies among the data, by its name.
pub fn is_remark(file: &File) -> bool {
    let stem = file.stem();
    let remarks = [
        "readme",
        "license",
        "licence",
        "notes",
        "metadata",
        "classes",
        "dataset_info",
        "dataset_infos",
    ];
    match Kind::of(file) {
        Kind::Npy | Kind::Text if LABELS.contains(&stem.as_str()) => true,
        Kind::Json if is_companion(file.base()) => true,
        _ => remarks.contains(&stem.as_str()),
    }
}

/// What is lost with a file that cannot be opened. One that never held samples is no loss.
fn loss(file: &File, formats: &dyn Formats) -> Loss {
    let holds_samples = match Kind::of(file) {
        _ if is_remark(file) => false,
        Kind::Npy | Kind::Npz | Kind::Parquet | Kind::Foreign(ARCHIVE, _) => true,
        Kind::Foreign(FRAMEWORK, _) | Kind::Image | Kind::Video | Kind::Model | Kind::Unknown => {
            false
        }
        kind => formats.could_hold(kind),
    };
    if holds_samples {
        Loss::File
    } else {
        Loss::Nothing
    }
}

fn fingerprint(parts: &[Part], count: usize) -> u64 {
    let mut hasher = Xxh3::with_seed(count as u64);
    for Part { file, .. } in parts {
        hasher.update(composed(file.base()).as_bytes());
        hasher.update(&file.size().to_le_bytes());
    }
    hasher.digest()
}

fn root(parts: &[Part]) -> usize {
    let first = parts[0].file.folder();
    let mut ends = first.rmatch_indices('/').map(|(at, _)| at + 1);
    let shared =
        |&end: &usize| (parts.iter()).all(|other| other.file.name().starts_with(&first[..end]));
    ends.find(shared).unwrap_or_default()
}

/// The name of the folder that a file lies in.
fn folder(file: &File) -> &str {
    file.folder().rsplit('/').nth(1).unwrap_or_default()
}
