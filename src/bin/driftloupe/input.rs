//! Paths to the core's files: a model with its companions, and data or saved profiles.

use std::cell::RefCell;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use driftloupe::data::{self, Dataset, File, Port, Source, limits};
use driftloupe::profile::{Draft, Profile, Side};
use driftloupe::{Error, Options, Result};
use walkdir::WalkDir;

use crate::{output, terminal};

/// Opened for each read, since a folder may hold more files than a process can keep open.
struct OnDisk(PathBuf);

impl Source for OnDisk {
    fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let mut file = fs::File::open(&self.0)?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length)?;
        file.take(length as u64).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Stands for an entry of a folder that cannot be opened, so that the report names it.
struct Unreadable(String);

impl Source for Unreadable {
    fn read(&self, _: u64, _: usize) -> io::Result<Bytes> {
        Err(io::Error::other(self.0.clone()))
    }
}

pub fn name(path: &Path) -> String {
    let path = path.strip_prefix(".").unwrap_or(path);
    (path.to_string_lossy()).replace(std::path::MAIN_SEPARATOR, "/")
}

/// Every input passes here, which keeps an output from replacing it.
fn file(path: &Path) -> Result<File> {
    let cause = match fs::metadata(path) {
        Ok(found) if found.is_file() => {
            output::protect(path)?;
            return Ok(File::new(name(path), found.len(), OnDisk(path.into())));
        }
        Ok(found) if found.is_dir() => "is a folder, not a file".into(),
        Ok(_) => "is a pipe or a device, not a file".into(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => "does not exist".into(),
        Err(error) => format!("cannot be opened ({error})"),
    };
    Err(Error::new(path.to_string_lossy(), cause, "Check the path"))
}

/// Every file at or under these paths, once.
fn files(paths: &[PathBuf]) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(file(path)?);
            continue;
        }
        let entries = WalkDir::new(path)
            .follow_links(true)
            .min_depth(1)
            .into_iter();
        let wanted = |path: &Path| {
            !data::is_clutter_name(&path.file_name().unwrap_or_default().to_string_lossy())
        };
        for entry in entries.filter_entry(|entry| wanted(entry.path())) {
            let unreadable = |path: &Path, why: String| File::new(name(path), 1, Unreadable(why));
            files.push(match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => {
                    output::protect(entry.path())?;
                    file(entry.path()).unwrap_or_else(|e| unreadable(entry.path(), e.cause))
                }
                Err(error) if error.loop_ancestor().is_some() => continue,
                Err(error) => {
                    let why = error.io_error().map(|error| error.to_string());
                    unreadable(error.path().unwrap_or(path), why.unwrap_or_default())
                }
            });
        }
    }
    files.sort_by(|a, b| a.name().cmp(b.name()));
    files.dedup_by(|a, b| a.name() == b.name());
    Ok(files)
}

/// The model's file, where `path` is its folder.
fn onnx(path: &Path) -> PathBuf {
    let inside = path.join("model.onnx");
    if inside.is_file() {
        inside
    } else {
        path.into()
    }
}

pub fn is_model(path: &Path) -> bool {
    onnx(path).extension().is_some_and(|it| it == "onnx")
}

/// Hands `load` a model's name, its bytes and a way to its companions, which never leaves the model's
/// folder. `extra` are companions from elsewhere that the user named.
pub fn with_model<T>(
    path: &Path,
    extra: &[PathBuf],
    load: impl FnOnce(&str, Bytes, &dyn Fn(&str) -> Option<Bytes>) -> Result<T>,
) -> Result<T> {
    let path = &onnx(path);
    if path.is_dir() {
        let cause = "is a folder with no model.onnx";
        return Err(Error::new(
            path.to_string_lossy(),
            cause,
            "Name the model's .onnx file",
        ));
    }
    let bytes = file(path)?.read(limits::MODEL_BYTES)?;
    let extra: Vec<File> = extra.iter().map(|path| file(path)).collect::<Result<_>>()?;
    let unread = RefCell::new(Vec::from_iter(extra.iter().map(File::name)));
    let folder = path.with_file_name(".");
    // In Hugging Face's cache the model and its companions are all links into one other folder.
    let homes = [
        folder.canonicalize(),
        path.canonicalize().map(|real| real.with_file_name("")),
    ];
    let find = |wanted: &str| {
        let limit = match wanted.ends_with(".json") || wanted.ends_with(".txt") {
            true => limits::CONFIG_BYTES,
            false => limits::WEIGHT_BYTES,
        };
        let named =
            |file: &&File| Path::new(file.name()).file_name() == Path::new(wanted).file_name();
        if let Some(file) = extra.iter().find(named) {
            unread.borrow_mut().retain(|it| *it != file.name());
            return Some(file.read(limit));
        }
        // A name in other capitals works on Windows and macOS, so it does here.
        let real = folder.join(wanted).canonicalize().ok().or_else(|| {
            let mut beside = fs::read_dir(&folder).ok()?.flatten();
            let entry = beside.find(|entry| entry.file_name().eq_ignore_ascii_case(wanted))?;
            entry.path().canonicalize().ok()
        })?;
        if !homes.iter().flatten().any(|home| real.starts_with(home)) {
            let cause = "leads out of the model's folder, where nothing is read";
            let remedy = "Copy the file beside the model, or name it with --companion";
            return Some(Err(Error::new(
                name(&path.with_file_name(wanted)),
                cause,
                remedy,
            )));
        }
        Some(file(&real).and_then(|file| file.read(limit)))
    };
    // To the core a file is there or not, and one that cannot be read must not pass as absent.
    let refusal = RefCell::new(None);
    let companion = |wanted: &str| {
        find(wanted)?
            .map_err(|error| refusal.replace(Some(error)))
            .ok()
    };
    let loaded = load(&name(path), bytes, &companion);
    let loaded = refusal.into_inner().map_or(loaded, Err)?;
    for companion in unread.into_inner() {
        terminal::remark(&format!(
            "{companion} was not read. A companion is known by its name, such as config.json."
        ));
    }
    Ok(loaded)
}

/// `data` only serves to notice that the two were swapped.
pub fn model(path: &Path, data: &[PathBuf], extra: &[PathBuf]) -> Result<Draft> {
    with_model(path, extra, Draft::read).map_err(|error| {
        match data.iter().find(|it| is_model(it) && !is_model(path)) {
            Some(model) => {
                let cause = format!(
                    "stands in the model's place, and {} in the data's",
                    name(model)
                );
                Error::new(name(path), cause, "Swap the two")
            }
            None => error,
        }
    })
}

/// A reference or a target.
pub fn side(paths: &[PathBuf], port: &Port, options: &Options) -> Result<Side> {
    let named = |file: &File| paths.iter().any(|path| name(path) == file.name());
    let all: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    Side::open(&all.join(", "), files(paths)?, named, port, options)
}

/// The reference, if any paths are given.
pub fn reference(paths: &[PathBuf], port: &Port, options: &Options) -> Result<Option<Side>> {
    (!paths.is_empty())
        .then(|| side(paths, port, options))
        .transpose()
}

/// For a command that needs the samples themselves.
pub fn samples(paths: &[PathBuf], port: &Port, options: &Options) -> Result<Dataset> {
    side(paths, port, options)?.into_samples()
}

/// The profiles at or under these paths as one.
pub fn profiles(paths: &[PathBuf]) -> Result<Profile> {
    Profile::from_files(&files(paths)?)
}
