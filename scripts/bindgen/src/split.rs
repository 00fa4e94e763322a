//! Moves functions and their constants out of the engine, into modules that share its memory.
//!
//! A stub stays in each one's place. It calls the export `loadPart` while its slot in a new table is
//! empty, and then calls through that slot. A part fills its slots when it is instantiated.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;
use std::hash::{DefaultHasher, Hasher};

use anyhow::{Context, Result};
use wasm_encoder::reencode::{Error, Reencode, RoundtripReencoder, utils};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, DataSection, ElementSection, Elements, EntityType,
    ExportKind, ExportSection, Function, FunctionSection, ImportSection, Module, RefType,
    TableSection, TableType, TypeSection,
};
use wasmparser::{ElementItems, ExternalKind, FunctionBody, Operator, Parser, Payload, Validator};

use crate::constants::{Constant, address, constants};
use crate::parts::{Claim, PARTS, claim};

const LOADER: &str = "loadPart";
/// A function that is no larger than this costs about as much as its stub.
const TINY: usize = 40;

/// What the parts take from the engine, other than functions.
struct Shared {
    name: String,
    kind: ExportKind,
    index: u32,
    entity: EntityType,
}

#[derive(Default)]
struct Engine<'a> {
    /// It is in the names of what is shared, so that a part of another build fails to link.
    build: u64,
    types: TypeSection,
    /// The rest are by function, the imported ones first.
    imported: usize,
    kinds: Vec<u32>,
    parameters: Vec<u32>,
    bodies: Vec<Option<FunctionBody<'a>>>,
    callers: Vec<BTreeSet<usize>>,
    /// It is exported or in a table, so anything may call it.
    open: Vec<bool>,
    parts: Vec<Option<usize>>,
    constants: Vec<Constant>,
    shared: Vec<Shared>,
    loader: Option<u32>,
    /// The new table, and the slot of each function that has a stub.
    table: u32,
    slots: BTreeMap<usize, i32>,
}

/// `names` has those of each defined function, and `linked` is the linker's output. Returns the
/// engine and its parts.
pub fn split(wasm: &[u8], names: &[Vec<&str>], linked: &[u8]) -> Result<(Vec<u8>, Vec<Vec<u8>>)> {
    let count = PARTS.len();
    let claims = Vec::from_iter(names.iter().map(|names| claim(names)));
    let mut engine = Engine::read(wasm, claims.iter().map(|it| Some((*it)?.part)).collect())?;
    engine.gather();
    engine.release(&claims);
    engine.number(count);
    let mut homes = HashMap::new();
    for (names, &part) in names.iter().zip(&engine.parts[engine.imported..]) {
        for &name in names {
            homes
                .entry(name)
                .or_insert(part)
                .take_if(|other| Some(*other) != part);
        }
    }
    engine.constants = constants(linked, &homes)?;
    let mut first = Module::new();
    engine.parse_core_module(&mut first, Parser::new(0), wasm)?;
    let (first, parts) = (
        first.finish(),
        (0..count)
            .map(|part| engine.part(part))
            .collect::<Result<Vec<_>>>()?,
    );
    for module in parts.iter().chain([&first]) {
        wasmparser::validate(module)?;
    }
    Ok((first, parts))
}

impl<'a> Engine<'a> {
    fn read(wasm: &'a [u8], parts: Vec<Option<usize>>) -> Result<Self> {
        let checked = Validator::new().validate_all(wasm)?;
        let (types, copy) = (checked.as_ref(), &mut RoundtripReencoder);
        let count = types.function_count() as usize;
        let imported = count - parts.len();
        let mut this = Self {
            imported,
            parameters: (0..count as u32)
                .map(|at| {
                    types[types.core_function_at(at)]
                        .unwrap_func()
                        .params()
                        .len() as u32
                })
                .collect(),
            bodies: vec![None; imported],
            callers: vec![BTreeSet::new(); count],
            open: vec![false; count],
            parts: [vec![None; imported], parts].concat(),
            table: types.table_count(),
            ..Self::default()
        };
        let mut hasher = DefaultHasher::new();
        hasher.write(wasm);
        this.build = hasher.finish();
        this.share(
            ExportKind::Memory,
            0,
            copy.memory_type(types.memory_at(0))?.into(),
        );
        for index in 0..types.global_count() {
            this.share(
                ExportKind::Global,
                index,
                copy.global_type(types.global_at(index))?.into(),
            );
        }
        for index in 0..types.table_count() {
            this.share(
                ExportKind::Table,
                index,
                copy.table_type(types.table_at(index))?.into(),
            );
        }
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::TypeSection(section) => {
                    copy.parse_type_section(&mut this.types, section)?
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        if let wasmparser::TypeRef::Func(kind) = import?.ty {
                            this.kinds.push(kind);
                        }
                    }
                }
                Payload::FunctionSection(kinds) => this
                    .kinds
                    .extend(kinds.into_iter().collect::<Result<Vec<_>, _>>()?),
                Payload::ExportSection(exports) => {
                    for export in exports
                        .into_iter()
                        .flatten()
                        .filter(|export| export.kind == ExternalKind::Func)
                    {
                        this.open[export.index as usize] = true;
                        this.loader = this
                            .loader
                            .or((export.name == LOADER).then_some(export.index));
                    }
                }
                Payload::ElementSection(elements) => {
                    for element in elements {
                        let ElementItems::Functions(functions) = element?.items else {
                            anyhow::bail!("a table is filled by expressions");
                        };
                        for function in functions {
                            this.open[function? as usize] = true;
                        }
                    }
                }
                Payload::CodeSectionEntry(body) => {
                    for operator in body.get_operators_reader()? {
                        if let Operator::Call { function_index }
                        | Operator::ReturnCall { function_index } = operator?
                        {
                            this.callers[function_index as usize].insert(this.bodies.len());
                        }
                    }
                    this.parts[this.bodies.len()].take_if(|_| body.as_bytes().len() <= TINY);
                    this.bodies.push(Some(body));
                }
                _ => {}
            }
        }
        this.loader.context("the engine exports no loadPart")?;
        Ok(this)
    }

    fn share(&mut self, kind: ExportKind, index: u32, entity: EntityType) {
        self.shared.push(Shared {
            name: format!("{kind:?}{index}_{:x}", self.build),
            kind,
            index,
            entity,
        });
    }

    /// Moves along what only one part calls.
    fn gather(&mut self) {
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for function in self.imported..self.parts.len() {
                let mut homes = self.callers[function]
                    .iter()
                    .filter(|&&caller| caller != function)
                    .map(|&caller| self.parts[caller]);
                let home = homes
                    .next()
                    .flatten()
                    .filter(|&home| homes.all(|other| other == Some(home)));
                if home.is_some() && self.parts[function].is_none() && !self.open[function] {
                    (self.parts[function], moved) = (home, true);
                }
            }
        }
    }

    /// Moves back what is not a part's own, if other code calls it.
    fn release(&mut self, claims: &[Option<Claim>]) {
        let mut moved = true;
        while std::mem::take(&mut moved) {
            for (function, claim) in (self.imported..).zip(claims) {
                if claim.is_none_or(|claim| !claim.own) && self.is_called_from_outside(function) {
                    moved |= self.parts[function].take().is_some();
                }
            }
        }
    }

    /// Gives out the slots.
    fn number(&mut self, count: usize) {
        let entered = |part: usize| {
            let own = self.own(part).into_iter();
            own.filter(|&function| self.open[function] || self.is_called_from_outside(function))
        };
        self.slots = (0..count).flat_map(entered).zip(0..).collect();
        self.share(ExportKind::Table, self.table, self.new_table().into());
    }

    fn own(&self, part: usize) -> Vec<usize> {
        (0..self.parts.len())
            .filter(|&function| self.parts[function] == Some(part))
            .collect()
    }

    fn is_called_from_outside(&self, function: usize) -> bool {
        self.callers[function]
            .iter()
            .any(|&caller| self.parts[caller] != self.parts[function])
    }

    /// Whether a part other than the function's own calls it.
    fn is_lent(&self, function: usize, to: impl Fn(usize) -> bool) -> bool {
        let mut homes = self.callers[function]
            .iter()
            .filter_map(|&caller| self.parts[caller]);
        homes.any(|home| to(home) && self.parts[function] != Some(home))
    }

    fn new_table(&self) -> TableType {
        TableType {
            element_type: RefType::FUNCREF,
            table64: false,
            minimum: self.slots.len() as u64,
            maximum: None,
            shared: false,
        }
    }

    fn stub(&self, function: usize, part: usize) -> Function {
        let mut stub = Function::new([]);
        let code = &mut stub.instructions();
        match self.slots.get(&function).zip(self.loader) {
            None => code.unreachable(),
            Some((&slot, loader)) => {
                code.i32_const(slot).table_get(self.table).ref_is_null();
                code.if_(BlockType::Empty)
                    .i32_const(part as i32)
                    .call(loader)
                    .end();
                for parameter in 0..self.parameters[function] {
                    code.local_get(parameter);
                }
                code.i32_const(slot)
                    .call_indirect(self.table, self.kinds[function])
            }
        }
        .end();
        stub
    }

    fn part(&self, part: usize) -> Result<Vec<u8>> {
        let own = self.own(part);
        let lent = Vec::from_iter(
            (0..self.parts.len()).filter(|&function| self.is_lent(function, |home| home == part)),
        );
        let mut numbers = Renumbered(
            lent.iter()
                .chain(&own)
                .map(|&function| function as u32)
                .zip(0..)
                .collect(),
        );
        let (mut imports, mut functions, mut code) = (
            ImportSection::new(),
            FunctionSection::new(),
            CodeSection::new(),
        );
        for shared in &self.shared {
            imports.import("engine", &shared.name, shared.entity);
        }
        for &function in &lent {
            imports.import(
                "engine",
                &format!("f{function}"),
                EntityType::Function(self.kinds[function]),
            );
        }
        for &function in &own {
            functions.function(self.kinds[function]);
            numbers.parse_function_body(
                &mut code,
                self.bodies[function]
                    .clone()
                    .context("an import was moved")?,
            )?;
        }
        let slots = Vec::from_iter(own.iter().filter_map(|&function| {
            Some((*self.slots.get(&function)?, numbers.0[&(function as u32)]))
        }));
        let (first, filling) = (
            slots.first().map_or(0, |(slot, _)| *slot),
            slots.iter().map(|(_, function)| *function).collect(),
        );
        let (mut elements, mut module) = (ElementSection::new(), Module::new());
        elements.active(
            Some(self.table),
            &ConstExpr::i32_const(first),
            Elements::Functions(filling),
        );
        let mut data = DataSection::new();
        for constant in self
            .constants
            .iter()
            .filter(|constant| constant.part == part)
        {
            let address = ConstExpr::i32_const(constant.address as i32);
            data.active(0, &address, constant.bytes.iter().copied());
        }
        module
            .section(&self.types)
            .section(&imports)
            .section(&functions)
            .section(&elements)
            .section(&code)
            .section(&data);
        Ok(module.finish())
    }
}

struct Renumbered(BTreeMap<u32, u32>);

impl Reencode for Renumbered {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Result<u32, Error> {
        Ok(self.0[&function])
    }
}

impl Reencode for Engine<'_> {
    type Error = Infallible;

    fn parse_table_section(
        &mut self,
        tables: &mut TableSection,
        section: wasmparser::TableSectionReader,
    ) -> Result<(), Error> {
        utils::parse_table_section(self, tables, section)?;
        tables.table(self.new_table());
        Ok(())
    }

    fn parse_export_section(
        &mut self,
        exports: &mut ExportSection,
        section: wasmparser::ExportSectionReader,
    ) -> Result<(), Error> {
        utils::parse_export_section(self, exports, section)?;
        for shared in &self.shared {
            exports.export(&shared.name, shared.kind, shared.index);
        }
        for function in (0..self.parts.len()).filter(|&function| self.is_lent(function, |_| true)) {
            exports.export(&format!("f{function}"), ExportKind::Func, function as u32);
        }
        Ok(())
    }

    /// What the parts bring is left as zeros, which take no room in a download.
    fn parse_data(
        &mut self,
        data: &mut DataSection,
        segment: wasmparser::Data,
    ) -> Result<(), Error> {
        let start = address(&segment).or(Err(Error::InvalidConstExpr))?;
        let mut bytes = segment.data.to_vec();
        for constant in &self.constants {
            let from = constant.address.max(start) - start;
            let to = (constant.address + constant.bytes.len())
                .saturating_sub(start)
                .min(bytes.len());
            if let Some(moved) = bytes.get_mut(from..to) {
                moved.fill(0);
            }
        }
        data.active(0, &ConstExpr::i32_const(start as i32), bytes);
        Ok(())
    }

    fn parse_code_section(
        &mut self,
        code: &mut CodeSection,
        section: wasmparser::CodeSectionReader,
    ) -> Result<(), Error> {
        for (function, body) in (self.imported..).zip(section) {
            match self.parts[function] {
                Some(part) => code.function(&self.stub(function, part)),
                None => code.raw(body?.as_bytes()),
            };
        }
        Ok(())
    }
}
