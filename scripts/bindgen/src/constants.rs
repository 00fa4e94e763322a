//! Finds the constants that only one part can reach, by the linker's relocations.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, bail};
use wasmparser::{
    Data, DataKind, KnownCustom, Linking, Operator, Parser, Payload, RelocationEntry, SymbolInfo,
};

use crate::parts::PARTS;

/// A shorter run of bytes costs more to describe than it saves.
const SHORTEST: usize = 48;

/// A part, or `None` for the first download.
type Home = Option<usize>;

fn bit(home: Home) -> u8 {
    home.map_or(1, |part| 2 << part)
}

/// Bytes of memory that a part brings along.
pub struct Constant {
    pub part: usize,
    pub address: usize,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
struct Linked<'a> {
    /// Where each function's body starts in the code section.
    bodies: Vec<usize>,
    imported: usize,
    names: HashMap<usize, &'a str>,
    /// The read-only segment, which is the first: its address, place in its section, and bytes.
    address: usize,
    start: usize,
    bytes: &'a [u8],
    /// By symbol: its bytes in that segment, if it has any.
    symbols: Vec<Range<usize>>,
    in_code: Vec<RelocationEntry>,
    in_data: Vec<RelocationEntry>,
}

pub fn address(data: &Data) -> Result<usize> {
    if let DataKind::Active { offset_expr, .. } = &data.kind
        && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
    {
        return Ok(value as usize);
    }
    bail!("a data segment has no fixed address")
}

/// `linked` is the linker's output. `homes` has the part of each function that was moved, by name.
pub fn constants(linked: &[u8], homes: &HashMap<&str, Home>) -> Result<Vec<Constant>> {
    let linked = Linked::read(linked)?;
    // The linker lets equal strings share their bytes, so symbols overlap.
    let mut owners = vec![0_u8; linked.bytes.len()];
    for (range, homes) in linked.symbols.iter().zip(linked.reach(homes)) {
        for owners in &mut owners[range.clone()] {
            *owners |= homes;
        }
    }
    let (mut found, mut start) = (Vec::new(), 0);
    for run in owners.chunk_by(u8::eq) {
        if let Some(part) = (0..PARTS.len()).find(|&part| bit(Some(part)) == run[0])
            && run.len() >= SHORTEST
        {
            found.push(Constant {
                part,
                address: linked.address + start,
                bytes: linked.bytes[start..][..run.len()].to_vec(),
            });
        }
        start += run.len();
    }
    Ok(found)
}

impl<'a> Linked<'a> {
    fn read(wasm: &'a [u8]) -> Result<Self> {
        let (mut this, mut code) = (Self::default(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::ImportSection(imports) => {
                    let imports = imports.into_imports().flatten();
                    this.imported = imports
                        .filter(|import| matches!(import.ty, wasmparser::TypeRef::Func(_)))
                        .count();
                }
                Payload::CodeSectionStart { range, .. } => code = range.start,
                Payload::CodeSectionEntry(body) => this.bodies.push(body.range().start - code),
                Payload::DataSection(segments) => {
                    let section = segments.range().start;
                    let first = segments.into_iter().next().context("no data")??;
                    (this.address, this.bytes) = (address(&first)?, first.data);
                    this.start = first.range.end - first.data.len() - section;
                }
                Payload::CustomSection(section) => match section.as_known() {
                    KnownCustom::Name(names) => this.names = crate::shrink::functions(names)?,
                    KnownCustom::Linking(sections) => {
                        for section in sections {
                            if let Linking::SymbolTable(symbols) = section? {
                                for symbol in symbols {
                                    this.symbols.push(extent(&symbol?));
                                }
                            }
                        }
                    }
                    KnownCustom::Reloc(entries) => {
                        let entries = entries.entries().into_iter();
                        // The others point to types or functions.
                        let entries = entries.filter(|entry| {
                            !entry.as_ref().is_ok_and(|entry| {
                                entry.ty.addend_kind() == wasmparser::RelocAddendKind::None
                            })
                        });
                        match section.name() {
                            "reloc.CODE" => this.in_code = entries.collect::<Result<_, _>>()?,
                            "reloc.DATA" => this.in_data = entries.collect::<Result<_, _>>()?,
                            _ => {}
                        }
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        if this.in_code.is_empty() {
            bail!("the engine was linked without --emit-relocs");
        }
        this.in_data.sort_by_key(|entry| entry.offset);
        Ok(this)
    }

    /// By symbol: a bit for the home of all code that can reach it, directly or through other constants.
    fn reach(&self, homes: &HashMap<&str, Home>) -> Vec<u8> {
        let pointers = |from: usize| {
            self.in_data
                .partition_point(|entry| (entry.offset as usize) < self.start + from)
        };
        let called = self.in_code.iter().map(|entry| {
            let body = self
                .bodies
                .partition_point(|&start| start <= entry.offset as usize);
            let name = self.names.get(&(self.imported + body - 1));
            (entry.index, name.and_then(|name| *homes.get(name)?))
        });
        let writable = &self.in_data[pointers(self.bytes.len())..];
        let mut open = Vec::from_iter(called.chain(writable.iter().map(|at| (at.index, None))));
        let mut reached = vec![0; self.symbols.len()];
        while let Some((symbol, home)) = open.pop() {
            if reached[symbol as usize] & bit(home) == 0 {
                reached[symbol as usize] |= bit(home);
                let Range { start, end } = self.symbols[symbol as usize];
                let inside = &self.in_data[pointers(start)..pointers(end)];
                open.extend(inside.iter().map(|entry| (entry.index, home)));
            }
        }
        reached
    }
}

fn extent(symbol: &SymbolInfo) -> Range<usize> {
    match symbol {
        SymbolInfo::Data {
            symbol: Some(defined),
            ..
        } if defined.index == 0 && defined.size > 0 => {
            defined.offset as usize..(defined.offset + defined.size) as usize
        }
        _ => 0..0,
    }
}
