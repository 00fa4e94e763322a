//! Makes the engine a smaller download without touching the code that runs.
//!
//! gzip looks back only 32 kB, so it pays to put the copies of each generic function side by side.

use std::collections::HashMap;
use std::convert::Infallible;

use anyhow::Result;
use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{FunctionBody, KnownCustom, Name, NameSectionReader, Parser, Payload, TypeRef};

struct Defined<'a> {
    name: &'a str,
    kind: u32,
    body: FunctionBody<'a>,
}

#[derive(Default)]
struct Shrinker<'a> {
    imported: usize,
    defined: Vec<Defined<'a>>,
    /// The new index of every function, imports included.
    indices: Vec<u32>,
    /// The type and the encoded body of each function that is kept, in the new order.
    kept: Vec<(u32, Vec<u8>)>,
}

/// Orders functions by name, merges equal ones, and takes the names out. Each function that is left
/// has those of all that it stands for.
pub fn shrink(wasm: &[u8]) -> Result<(Vec<u8>, Vec<Vec<&str>>)> {
    let mut shrinker = Shrinker::read(wasm)?;
    // Merging functions can make their callers equal in turn.
    while shrinker.merge()? {}
    let mut module = Module::new();
    shrinker.parse_core_module(&mut module, Parser::new(0), wasm)?;
    let mut names = vec![Vec::new(); shrinker.kept.len()];
    for (function, &index) in shrinker
        .defined
        .iter()
        .zip(&shrinker.indices[shrinker.imported..])
    {
        names[index as usize - shrinker.imported].push(function.name);
    }
    Ok((module.finish(), names))
}

/// The names of the functions, by index.
pub fn functions(sections: NameSectionReader<'_>) -> Result<HashMap<usize, &str>> {
    let mut found = HashMap::new();
    for section in sections {
        if let Name::Function(names) = section? {
            for naming in names {
                let naming = naming?;
                found.insert(naming.index as usize, naming.name);
            }
        }
    }
    Ok(found)
}

impl<'a> Shrinker<'a> {
    fn read(wasm: &'a [u8]) -> Result<Self> {
        let (mut this, mut kinds) = (Self::default(), Vec::new());
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        this.imported += usize::from(matches!(import?.ty, TypeRef::Func(_)));
                    }
                }
                Payload::FunctionSection(all) => {
                    kinds = all.into_iter().collect::<Result<_, _>>()?
                }
                Payload::CodeSectionEntry(body) => this.defined.push(Defined {
                    name: "",
                    kind: kinds[this.defined.len()],
                    body,
                }),
                Payload::CustomSection(section) => {
                    if let KnownCustom::Name(sections) = section.as_known() {
                        for (index, name) in functions(sections)? {
                            if let Some(at) = index.checked_sub(this.imported) {
                                this.defined[at].name = name;
                            }
                        }
                    }
                }
                _ => {}
            }
        }
        this.indices = (0..(this.imported + this.defined.len()) as u32).collect();
        Ok(this)
    }

    /// Encodes every function with the current indices, and says whether that changed them.
    fn merge(&mut self) -> Result<bool> {
        let mut order: Vec<usize> = (0..self.defined.len()).collect();
        order.sort_by_key(|&at| self.defined[at].name);
        let (mut indices, mut kept, mut seen) = (self.indices.clone(), Vec::new(), HashMap::new());
        for at in order {
            let Defined { kind, ref body, .. } = self.defined[at];
            let function = (kind, self.encode(&body.clone())?);
            indices[self.imported + at] = *seen.entry(function.clone()).or_insert_with(|| {
                kept.push(function);
                (self.imported + kept.len() - 1) as u32
            });
        }
        self.kept = kept;
        Ok(std::mem::replace(&mut self.indices, indices) != self.indices)
    }

    fn encode(&mut self, body: &FunctionBody) -> Result<Vec<u8>> {
        let (mut function, mut reader) = (
            self.new_function_with_parsed_locals(body)?,
            body.get_operators_reader()?,
        );
        while !reader.eof() {
            function.instruction(&self.parse_instruction(&mut reader)?);
        }
        Ok(function.into_raw_body())
    }
}

impl Reencode for Shrinker<'_> {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(self.indices[function as usize])
    }

    fn parse_function_section(
        &mut self,
        functions: &mut FunctionSection,
        _: wasmparser::FunctionSectionReader,
    ) -> Result<(), Error> {
        for (kind, _) in &self.kept {
            functions.function(*kind);
        }
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        _: wasmparser::CodeSectionReader,
    ) -> Result<(), Error> {
        for (_, body) in &self.kept {
            code.raw(body);
        }
        Ok(())
    }

    fn parse_custom_section(
        &mut self,
        _: &mut Module,
        _: wasmparser::CustomSectionReader,
    ) -> Result<(), Error> {
        Ok(())
    }
}
