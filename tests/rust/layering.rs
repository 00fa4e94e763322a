//! Imports run one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

/// The modules in the table of `docs/architecture.md`, in its order.
fn documented() -> Vec<String> {
    let page = include_str!("../../docs/architecture.md");
    let row = Regex::new(r"(?m)^\| `src/(\w+)(/|\.rs)` \|").unwrap();
    row.captures_iter(page)
        .map(|found| found[1].to_string())
        .collect()
}

/// The code of each file, without its comments, by its path from `src`.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let comment = Regex::new(r"(?m)^\s*//.*").unwrap();
    let files = WalkDir::new(&root)
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let sources = files.filter_map(|path| {
        let name = path
            .strip_prefix(&root)
            .unwrap()
            .to_str()?
            .strip_suffix(".rs")?
            .replace('\\', "/");
        Some((
            name,
            comment
                .replace_all(&fs::read_to_string(&path).unwrap(), "")
                .into(),
        ))
    });
    sources.collect()
}

#[test]
fn a_module_knows_only_those_above_it_in_the_architecture() {
    let order = documented();
    let import = Regex::new(r"crate::(\{[^;]*\}|\w+)").unwrap();
    let word = Regex::new(r"\w+").unwrap();
    for (file, code) in sources().into_iter().filter(|(file, _)| file != "lib") {
        let module = file.split('/').next().unwrap();
        let place = order.iter().position(|name| name == module);
        let later = &order[place.unwrap_or_else(|| panic!("{module} is not documented")) + 1..];
        for found in import.captures_iter(&code) {
            for name in word.find_iter(&found[1]) {
                // The crate's root passes these on.
                let name = match name.as_str() {
                    "Options" | "Method" | "Representation" | "TestName" => "options",
                    "Report" => "report",
                    name => name,
                };
                assert!(
                    !later.iter().any(|later| later == name),
                    "{file} imports {name}"
                );
            }
        }
    }
}

#[test]
fn the_files_of_a_folder_import_each_other_without_a_cycle() {
    let sources = sources();
    let import = Regex::new(r"super::(\{[^;]*\}|\w+)").unwrap();
    let word = Regex::new(r"\w+").unwrap();
    let mut imports = BTreeMap::<&str, BTreeSet<String>>::new();
    for (file, code) in &sources {
        let file = file.strip_suffix("/mod").unwrap_or(file);
        let Some((folder, _)) = file.rsplit_once('/') else {
            continue;
        };
        let names = import
            .captures_iter(code)
            .flat_map(|found| word.find_iter(found.get(1).unwrap().as_str()));
        imports.insert(
            file,
            names
                .map(|name| format!("{folder}/{}", name.as_str()))
                .collect(),
        );
    }
    // Each of these pairs is one algorithm that calls back into itself.
    for (inner, outer) in [
        ("analysis/segments", "analysis/comparison"),
        ("model/lower/windows", "model/lower/layout"),
    ] {
        assert!(imports.get_mut(inner).unwrap().remove(outer), "{inner}");
    }
    // What imports nothing that is left goes, and so does what nothing left imports. Cycles remain.
    loop {
        let left = imports.clone();
        imports.retain(|file, own| {
            own.iter().any(|other| left.contains_key(&**other))
                && left.values().any(|theirs| theirs.contains(*file))
        });
        if imports.len() == left.len() {
            break;
        }
    }
    assert!(imports.is_empty(), "{:?}", imports.keys());
}
