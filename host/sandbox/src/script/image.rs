//! A module that is nothing but a memory. It has next to no code, so making one is quick, and the
//! engine maps its content copy-on-write into each instance.

use wasm_encoder::{
    CodeSection, ConstExpr, DataSection, ExportKind, ExportSection, Function, FunctionSection,
    MemArg, MemorySection, MemoryType, Module, TypeSection, ValType,
};

pub(super) const PAGE: usize = 1 << 16;
pub(super) const MEMORY: &str = "memory";

/// Gives the whole memory as a `list<u8>`, for which it spends the first 8 bytes. They are where a
/// null pointer points, so no runtime has a use for them.
pub(super) const READ: &str = "read";

pub(super) fn memory_type(pages: usize) -> MemoryType {
    MemoryType {
        minimum: pages as u64,
        maximum: None,
        memory64: false,
        shared: false,
        page_size_log2: None,
    }
}

pub(super) fn module(memory: &[u8]) -> Vec<u8> {
    let mut read = Function::new([]);
    let word = |offset| MemArg { offset, align: 2, memory_index: 0 };
    read.instructions().i32_const(0).i32_const(0).i32_store(word(0));
    read.instructions().i32_const(0).memory_size(0).i32_const(16).i32_shl().i32_store(word(4));
    read.instructions().i32_const(0).end();

    let mut types = TypeSection::new();
    types.ty().function([], [ValType::I32]);
    let mut module = Module::new();
    module
        .section(&types)
        .section(FunctionSection::new().function(0))
        .section(MemorySection::new().memory(memory_type(memory.len() / PAGE)))
        .section(ExportSection::new().export(MEMORY, ExportKind::Memory, 0).export(
            READ,
            ExportKind::Func,
            0,
        ))
        .section(CodeSection::new().function(&read))
        .section(DataSection::new().active(
            0,
            &ConstExpr::i32_const(8),
            memory[8..].iter().copied(),
        ));
    module.finish()
}
