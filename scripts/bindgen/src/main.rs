//! Writes the stripped engine with its parts, its JavaScript bindings and their types into a folder.

mod constants;
mod parts;
mod shrink;
mod split;

use std::fs;
use std::path::Path;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [wasm, folder] = arguments.as_slice() else {
        bail!("usage: driftloupe-bindgen WASM FOLDER");
    };
    Bindgen::new()
        .input_path(wasm)
        .web(true)?
        .typescript(true)
        // The page compiles the engine once and hands it to every worker.
        .omit_default_module_path(true)
        .demangle(false)
        .generate(folder)?;
    let engine = Path::new(folder).join("driftloupe_bg.wasm");
    let bound = fs::read(&engine)?;
    let (whole, names) = shrink::shrink(&bound)?;
    let (first, others) = split::split(&whole, &names, &fs::read(wasm)?)?;
    for ((name, _), part) in parts::PARTS.iter().zip(others) {
        fs::write(
            Path::new(folder).join(format!("driftloupe-{name}.wasm")),
            part,
        )?;
    }
    Ok(fs::write(&engine, first)?)
}
