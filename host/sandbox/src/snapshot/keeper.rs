//! The module that is added to a component to read its state and to put it back, since the engine
//! gives the host no way to.
//!
//! It sees two instances of one image. The component runs on the first. No other code can reach the
//! second, its twin, which therefore stays as the image was.

use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, ExportKind, ExportSection, Function, FunctionSection,
    GlobalSection, GlobalType, ImportSection, InstructionSink, MemArg, MemoryType, Module,
    TypeSection, ValType,
};

use super::image::{MEMORY, SLOT, slot_name};

pub(super) const LIVE: &str = "live";
pub(super) const TWIN: &str = "twin";

/// Copies the component's globals into the image's slots.
pub(super) const SAVE: &str = "keeper-save";
/// Sets the globals from those slots, and copies ranges of memory from the twin. Each argument has
/// a start in its high half and a length in its low half.
pub(super) const RESTORE: &str = "keeper-restore";
/// Gives the slot with this index.
pub(super) const PEEK: &str = "keeper-peek";
/// Gives the whole memory as a `list<u8>`, for which it borrows the first 8 bytes.
pub(super) const VIEW: &str = "keeper-view";
/// Gives those bytes back.
pub(super) const AFTER_VIEW: &str = "keeper-after-view";

/// The most arguments that the component model passes without memory.
pub(super) const RANGES: usize = 16;

/// A global of the component: the names that it is imported under, and its type.
pub(super) type Global = (String, String, ValType);

pub(super) fn module(memory: MemoryType, globals: &[Global]) -> Vec<u8> {
    let mut imports = ImportSection::new();
    imports.import(LIVE, MEMORY, memory).import(TWIN, MEMORY, memory);
    // So global 2n is the component's, and 2n + 1 its slot.
    for (index, (instance, name, val_type)) in globals.iter().enumerate() {
        imports.import(instance, name, GlobalType { val_type: *val_type, ..SLOT });
        imports.import(LIVE, &slot_name(index), SLOT);
    }
    let (borrowed, kinds): (_, Vec<_>) =
        (2 * globals.len() as u32, globals.iter().map(|global| global.2).collect());
    let functions: [(_, &[_], &[_], _); 5] = [
        (SAVE, &[], &[], body(|code| save(code, &kinds))),
        (RESTORE, &[ValType::I64; RANGES], &[], body(|code| restore(code, &kinds))),
        (PEEK, &[ValType::I32], &[ValType::I64], body(|code| peek(code, kinds.len() as u32))),
        (VIEW, &[], &[ValType::I32], body(|code| view(code, borrowed))),
        (
            AFTER_VIEW,
            &[ValType::I32],
            &[],
            body(|code| _ = code.i32_const(0).global_get(borrowed).i64_store(FIRST_WORD)),
        ),
    ];

    let (mut types, mut declared) = (TypeSection::new(), FunctionSection::new());
    let (mut exports, mut code) = (ExportSection::new(), CodeSection::new());
    for (index, (name, parameters, results, function)) in (0..).zip(functions) {
        types.ty().function(parameters.iter().copied(), results.iter().copied());
        declared.function(index);
        exports.export(name, ExportKind::Func, index);
        code.function(&function);
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&declared);
    module
        .section(GlobalSection::new().global(SLOT, &ConstExpr::i64_const(0)))
        .section(&exports)
        .section(&code);
    module.finish()
}

const FIRST_WORD: MemArg = MemArg { offset: 0, align: 3, memory_index: 0 };

fn body(write: impl FnOnce(&mut InstructionSink<'_>)) -> Function {
    let mut function = Function::new([]);
    write(&mut function.instructions());
    function.instructions().end();
    function
}

fn save(code: &mut InstructionSink<'_>, kinds: &[ValType]) {
    for (index, kind) in (0..).zip(kinds) {
        code.global_get(2 * index);
        if *kind == ValType::I32 {
            code.i64_extend_i32_u();
        }
        code.global_set(2 * index + 1);
    }
}

fn restore(code: &mut InstructionSink<'_>, kinds: &[ValType]) {
    for (index, kind) in (0..).zip(kinds) {
        code.global_get(2 * index + 1);
        if *kind == ValType::I32 {
            code.i32_wrap_i64();
        }
        code.global_set(2 * index);
    }
    for range in 0..RANGES as u32 {
        code.local_get(range).i64_eqz().br_if(0);
        for _ in ["to", "from"] {
            code.local_get(range).i64_const(32).i64_shr_u().i32_wrap_i64();
        }
        code.local_get(range).i32_wrap_i64().memory_copy(0, 1);
    }
}

fn peek(code: &mut InstructionSink<'_>, slots: u32) {
    for index in 0..slots {
        code.local_get(0).i32_const(index as i32).i32_eq().if_(BlockType::Empty);
        code.global_get(2 * index + 1).return_().end();
    }
    code.unreachable();
}

/// The list's start, which is 0, and its length make one word.
fn view(code: &mut InstructionSink<'_>, borrowed: u32) {
    code.i32_const(0).i64_load(FIRST_WORD).global_set(borrowed);
    code.i32_const(0)
        .memory_size(0)
        .i64_extend_i32_u()
        .i64_const(16 + 32)
        .i64_shl()
        .i64_store(FIRST_WORD);
    code.i32_const(0);
}
