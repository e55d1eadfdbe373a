//! A module that is nothing but state. It has no code, so making one is quick, and the engine maps
//! its memory copy-on-write into each instance.

use wasm_encoder::{
    ConstExpr, DataSection, EntityType, ExportKind, ExportSection, GlobalSection, GlobalType,
    MemorySection, MemoryType, Module, ModuleType, ValType,
};

pub(super) const PAGE: usize = 1 << 16;
pub(super) const MEMORY: &str = "memory";

/// Every global is kept as one of these.
pub(super) const SLOT: GlobalType =
    GlobalType { val_type: ValType::I64, mutable: true, shared: false };

pub(super) fn slot_name(index: usize) -> String {
    format!("g{index}")
}

pub(super) fn memory_type(bytes: usize, most_pages: Option<u64>) -> MemoryType {
    MemoryType {
        minimum: (bytes / PAGE) as u64,
        maximum: most_pages,
        memory64: false,
        shared: false,
        page_size_log2: None,
    }
}

/// What every image of one component has.
pub(super) fn shape(memory: MemoryType, globals: usize) -> ModuleType {
    let mut shape = ModuleType::new();
    shape.export(MEMORY, memory.into());
    for index in 0..globals {
        shape.export(&slot_name(index), EntityType::Global(SLOT));
    }
    shape
}

pub(super) fn module(memory: &[u8], most_pages: Option<u64>, globals: &[u64]) -> Vec<u8> {
    let (mut slots, mut exports) = (GlobalSection::new(), ExportSection::new());
    exports.export(MEMORY, ExportKind::Memory, 0);
    for (index, value) in globals.iter().enumerate() {
        slots.global(SLOT, &ConstExpr::i64_const(*value as i64));
        exports.export(&slot_name(index), ExportKind::Global, index as u32);
    }
    let mut module = Module::new();
    module
        .section(MemorySection::new().memory(memory_type(memory.len(), most_pages)))
        .section(&slots)
        .section(&exports)
        .section(DataSection::new().active(0, &ConstExpr::i32_const(0), memory.iter().copied()));
    module.finish()
}
