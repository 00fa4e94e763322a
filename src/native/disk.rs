//! Paths to a job's files.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use walkdir::WalkDir;

use crate::files::{File, ModelFiles, Source, USUAL_MODELS, is_clutter_name};
use crate::job::{Given, JobFiles};
use crate::{Error, Result};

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

/// As results give it.
pub fn path_name(path: &Path) -> String {
    let path = path.strip_prefix(".").unwrap_or(path);
    (path.to_string_lossy()).replace(std::path::MAIN_SEPARATOR, "/")
}

/// Where a job's files lie.
#[derive(Clone)]
pub struct Paths {
    /// Each is an `.onnx` file, or a folder with a `model.onnx` or an `onnx/model.onnx`. There may be none.
    pub models: Vec<PathBuf>,
    /// Companions that do not lie beside their model.
    pub companions: Vec<PathBuf>,
    pub encoder: Option<PathBuf>,
    pub target: Vec<PathBuf>,
    /// Empty for none.
    pub reference: Vec<PathBuf>,
    /// Sees every file before it is used, and may refuse it.
    pub admit: fn(&Path) -> Result<()>,
    /// The names of the companions that were asked for.
    asked: Arc<Mutex<BTreeSet<PathBuf>>>,
}

impl Paths {
    pub fn new(models: Vec<PathBuf>, target: Vec<PathBuf>) -> Self {
        Self {
            models,
            companions: Vec::new(),
            encoder: None,
            target,
            reference: Vec::new(),
            admit: |_| Ok(()),
            asked: Arc::default(),
        }
    }

    pub fn files(&self, model: usize) -> Result<JobFiles> {
        let reference = (!self.reference.is_empty()).then(|| self.given(&self.reference, 1));
        Ok(JobFiles {
            model: self
                .models
                .get(model)
                .map(|path| self.model(path, &self.companions))
                .transpose()?,
            encoder: self
                .encoder
                .as_ref()
                .map(|path| self.model(path, &[]))
                .transpose()?,
            target: self.given(&self.target, 0)?,
            reference: reference.transpose()?,
        })
    }

    /// A remark on each that a model has passed over.
    pub fn unread_companions(&self) -> Vec<String> {
        let asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let unread = self
            .companions
            .iter()
            .filter(|path| !asked.is_empty() && !asked.contains(base(path)));
        let remark = "was not read. A companion is known by its name, such as config.json.";
        Vec::from_iter(unread.map(|path| format!("{} {remark}", path_name(path))))
    }

    /// The files of one side.
    pub fn given(&self, paths: &[PathBuf], id: u32) -> Result<Given> {
        let named: Vec<String> = paths.iter().map(|path| path_name(path)).collect();
        Ok(Given {
            name: named.join(", "),
            files: self.under(paths)?,
            named,
            id,
        })
    }

    fn file(&self, path: &Path) -> Result<File> {
        let cause = match fs::metadata(path) {
            Ok(found) if found.is_file() => {
                (self.admit)(path)?;
                return Ok(File::new(path_name(path), found.len(), OnDisk(path.into())));
            }
            Ok(found) if found.is_dir() => "is a folder, not a file".into(),
            Ok(_) => "is a pipe or a device, not a file".into(),
            Err(error) if error.kind() == io::ErrorKind::NotFound => "does not exist".into(),
            Err(error) => format!("cannot be opened ({error})"),
        };
        Err(Error::new(path.to_string_lossy(), cause, "Check the path"))
    }

    /// Every file at or under these paths, once.
    pub fn under(&self, paths: &[PathBuf]) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for path in paths {
            if !path.is_dir() {
                files.push(self.file(path)?);
                continue;
            }
            let entries = WalkDir::new(path)
                .follow_links(true)
                .min_depth(1)
                .into_iter();
            let wanted = |path: &Path| {
                !is_clutter_name(&path.file_name().unwrap_or_default().to_string_lossy())
            };
            for entry in entries.filter_entry(|entry| wanted(entry.path())) {
                let unreadable =
                    |path: &Path, why: String| File::new(path_name(path), 1, Unreadable(why));
                files.push(match entry {
                    Ok(entry) if entry.file_type().is_dir() => continue,
                    Ok(entry) => {
                        (self.admit)(entry.path())?;
                        self.file(entry.path())
                            .unwrap_or_else(|e| unreadable(entry.path(), e.cause))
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

    pub fn model(&self, path: &Path, companions: &[PathBuf]) -> Result<ModelFiles> {
        let path = onnx(path);
        if path.is_dir() {
            let cause = "is a folder with no model.onnx or onnx/model.onnx";
            return Err(Error::new(
                path.to_string_lossy(),
                cause,
                "Name the model's .onnx file",
            ));
        }
        self.accompanied(self.file(&path)?, companions, Some(path))
    }

    /// A model with these companions, and with those beside its `path` if it lies on a disk.
    pub fn accompanied(
        &self,
        model: File,
        companions: &[PathBuf],
        path: Option<PathBuf>,
    ) -> Result<ModelFiles> {
        let named: Vec<File> = companions
            .iter()
            .map(|path| self.file(path))
            .collect::<Result<_>>()?;
        let paths = self.clone();
        let lookup = move |wanted: &str| {
            let wanted_base = base(Path::new(wanted));
            paths
                .asked
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(wanted_base.into());
            match named
                .iter()
                .find(|file| base(Path::new(file.name())) == wanted_base)
            {
                Some(file) => Some(Ok(file.clone())),
                None => paths.beside(path.as_ref()?, wanted),
            }
        };
        Ok(ModelFiles {
            beside: Some(Arc::new(lookup)),
            ..model.into()
        })
    }

    /// A model names its own external data, so nothing outside its folder may be read for it.
    fn beside(&self, model: &Path, wanted: &str) -> Option<Result<File>> {
        let (folder, wanted) = match wanted.strip_prefix("../") {
            Some(name) => (model.with_file_name(".."), name),
            None => (model.with_file_name("."), wanted),
        };
        // A name in other capitals works on Windows and macOS, so it does here.
        let real = folder.join(wanted).canonicalize().ok().or_else(|| {
            let mut entries = fs::read_dir(&folder).ok()?.flatten();
            let entry = entries.find(|entry| entry.file_name().eq_ignore_ascii_case(wanted))?;
            entry.path().canonicalize().ok()
        })?;
        // In Hugging Face's cache the model and its companions are all links into one other folder.
        let homes = [
            folder.canonicalize(),
            model.canonicalize().map(|real| real.with_file_name("")),
        ];
        if !homes.iter().flatten().any(|home| real.starts_with(home)) {
            let cause = "leads out of the model's folder, where nothing is read";
            let remedy = "Copy the file beside the model, or name it with --companion";
            return Some(Err(Error::new(
                path_name(&model.with_file_name(wanted)),
                cause,
                remedy,
            )));
        }
        Some(self.file(&real))
    }
}

fn base(path: &Path) -> &Path {
    path.file_name().map_or(path, Path::new)
}

/// The model's file, where `path` is its folder.
fn onnx(path: &Path) -> PathBuf {
    let mut inside = USUAL_MODELS.into_iter().map(|name| path.join(name));
    inside.find(|model| model.is_file()).unwrap_or(path.into())
}

pub fn is_model(path: &Path) -> bool {
    onnx(path)
        .extension()
        .is_some_and(|extension| extension == "onnx")
}
