//! Links Python extension modules into the Python runtime, which makes another runtime.
//!
//! An extension is a shared library in WebAssembly's `dylink.0` convention. Its data and its table
//! entries go after the runtime's, at addresses that are fixed here, so the result has no start
//! function and no table that grows, and can be snapshotted like the runtime itself. An extension has
//! no imports from the host, so it can do nothing that a script cannot.

mod emscripten;
mod exceptions;
mod library;
mod module;
mod relocate;
mod symbols;
#[cfg(test)]
mod tests;

use std::convert::Infallible;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use wasm_encoder::reencode::{self, Reencode, RoundtripReencoder};
use wasm_encoder::{
    Component, ComponentSectionId, ConstExpr, DataSection, InstanceSection, MemoryType, Module,
    ModuleArg, RawSection, TableType,
};

use self::library::Library;
use self::symbols::RuntimeSymbols;
use crate::binary::sections;
use crate::limits::MAX_TABLE_ELEMENTS;

/// Part of the compile cache's keys. Raise it whenever the output of [`link`] changes. That moves the
/// fuel of every grade that uses an extension, so a stored run near its limit could stop verifying.
const LINK_VERSION: u32 = 1;

const PAGE: u32 = 1 << 16;

/// The end of the memory in which the data of extensions may be placed.
const MAX_ADDRESS: u32 = 192 << 20;

const CORE_MODULE: u8 = ComponentSectionId::CoreModule as u8;

/// A Python extension module that was compiled to WebAssembly.
#[derive(Clone, Debug)]
pub struct ExtensionModule {
    /// The absolute path at which the runtime shows the module's file.
    pub path: String,
    /// The content of that file.
    pub code: Vec<u8>,
}

/// Hands out the memory and the table entries that follow the runtime's own.
struct Space {
    next_address: u32,
    next_slot: u32,
    /// The bytes that memory starts with, by address.
    data: Vec<(u32, Vec<u8>)>,
}

impl Space {
    /// Reserves `size` bytes of zeros, aligned to two to the power `alignment`.
    fn reserve(&mut self, size: u32, alignment: u32) -> Result<u32> {
        ensure!(alignment <= PAGE.ilog2(), "its data has too large an alignment");
        let address = self.next_address.next_multiple_of(1 << alignment);
        self.next_address = address.saturating_add(size);
        ensure!(self.next_address <= MAX_ADDRESS, "it has too much data");
        Ok(address)
    }

    /// Places `bytes` in memory, and returns their address.
    fn place(&mut self, bytes: Vec<u8>) -> Result<u32> {
        let address = self.reserve(bytes.len().try_into()?, 2)?;
        self.data.push((address, bytes));
        Ok(address)
    }

    /// Reserves `count` entries of the function table, and returns the first.
    fn reserve_slots(&mut self, count: u32) -> Result<u32> {
        let first = self.next_slot;
        self.next_slot = first.saturating_add(count);
        ensure!(self.next_slot as usize <= MAX_TABLE_ELEMENTS, "it has too many functions");
        Ok(first)
    }
}

/// Returns the key under which the runtime `digest` is cached, once it has `extensions`.
pub(crate) fn runtime_key(digest: &[u8; 32], extensions: &[ExtensionModule]) -> [u8; 32] {
    if extensions.is_empty() {
        return *digest;
    }
    // No WebAssembly file starts with this label, so no plugin has the key as its digest.
    let mut hasher = Sha256::new_with_prefix(format!("gradebox extensions {LINK_VERSION}"));
    hasher.update(digest);
    for ExtensionModule { path, code } in extensions {
        hasher.update(format!("{path:?} {}:", code.len()));
        hasher.update(code);
    }
    hasher.finalize().into()
}

/// Returns the component `runtime` with `extensions` added, so that its `dlopen` finds them.
pub(crate) fn link(runtime: &[u8], extensions: &[ExtensionModule]) -> Result<Vec<u8>> {
    let symbols = RuntimeSymbols::read(runtime)?;
    let mut space =
        Space { next_address: symbols.pages * PAGE, next_slot: symbols.slots, data: Vec::new() };
    let mut libraries = Vec::new();
    for extension in extensions {
        let library = Library::link(extension, &symbols, &mut space);
        libraries.push(library.with_context(|| format!("`{}`", extension.path))?);
    }
    let directory = dlopen_directory(extensions, &libraries, &mut space)?;
    space.data.push((symbols.dlopen_directory, directory));

    let (mut component, mut modules) = (Component::new(), 0);
    for (id, data) in sections(runtime)? {
        if id == CORE_MODULE && modules == symbols.main_module {
            let mut main = Module::new();
            MainModule(&space).parse_core_module(&mut main, wasmparser::Parser::new(0), data)?;
            component.section(&RawSection { id, data: main.as_slice() });
        } else {
            component.section(&RawSection { id, data });
        }
        modules += u32::from(id == CORE_MODULE);
    }
    for (module, library) in (modules..).zip(&libraries) {
        let arguments =
            library.instances.iter().map(|index| (index.to_string(), ModuleArg::Instance(*index)));
        component.section(&RawSection { id: CORE_MODULE, data: &library.module });
        component.section(InstanceSection::new().instantiate(module, arguments));
    }
    Ok(component.finish())
}

/// Writes the tables that `dlopen` and `dlsym` search, and returns the count and address of the outer one.
///
/// Both are sorted by name. A library is a name, a count and an address, and a symbol is a name and a
/// table entry. A name is a length and an address.
fn dlopen_directory(
    extensions: &[ExtensionModule],
    libraries: &[Library],
    space: &mut Space,
) -> Result<Vec<u8>> {
    let encode = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let name = |name: &str, space: &mut Space| -> Result<[u32; 2]> {
        Ok([name.len().try_into()?, space.place(name.into())?])
    };
    let mut sorted: Vec<_> = extensions.iter().zip(libraries).collect();
    sorted.sort_by_key(|(extension, _)| &extension.path);
    let mut entries = Vec::new();
    for (extension, library) in sorted {
        let mut symbols = Vec::new();
        for (symbol, slot) in &library.entry_points {
            symbols.extend(name(symbol, space)?);
            symbols.push(*slot);
        }
        entries.extend(name(&extension.path, space)?);
        entries.extend([library.entry_points.len().try_into()?, space.place(encode(&symbols))?]);
    }
    Ok(encode(&[libraries.len().try_into()?, space.place(encode(&entries))?]))
}

/// Enlarges the memory and the table of the module that defines them, and adds the new data to it.
struct MainModule<'a>(&'a Space);

impl Reencode for MainModule<'_> {
    type Error = Infallible;

    fn memory_type(&mut self, old: wasmparser::MemoryType) -> Result<MemoryType, reencode::Error> {
        let minimum = self.0.next_address.div_ceil(PAGE).into();
        Ok(MemoryType { minimum, ..RoundtripReencoder.memory_type(old)? })
    }

    fn table_type(&mut self, old: wasmparser::TableType) -> Result<TableType, reencode::Error> {
        Ok(TableType { minimum: self.0.next_slot.into(), ..RoundtripReencoder.table_type(old)? })
    }

    fn data_count(&mut self, old: u32) -> Result<u32, reencode::Error> {
        Ok(old + self.0.data.len() as u32)
    }

    fn parse_data_section(
        &mut self,
        section: &mut DataSection,
        old: wasmparser::DataSectionReader<'_>,
    ) -> Result<(), reencode::Error> {
        RoundtripReencoder.parse_data_section(section, old)?;
        for (address, bytes) in &self.0.data {
            section.active(0, &ConstExpr::i32_const(*address as i32), bytes.iter().copied());
        }
        Ok(())
    }
}
