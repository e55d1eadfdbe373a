use super::*;

/// Uses each kind of symbol, and handlers of both kinds, one inside another.
const LIBRARY: &str = r#"(module (@dylink.0 (mem-info (memory 16 2) (table 1 0)))
    (import "env" "memory" (memory 0))
    (import "env" "__indirect_function_table" (table 1 funcref))
    (import "env" "__stack_pointer" (global $stack (mut i32)))
    (import "env" "__memory_base" (global $base i32))
    (import "env" "__table_base" (global $slots i32))
    (import "GOT.mem" "PyLong_Type" (global $variable (mut i32)))
    (import "GOT.func" "PyObject_GenericGetAttr" (global $pointer (mut i32)))
    (import "env" "malloc" (func $malloc (param i32) (result i32)))
    (import "env" "clock_gettime" (func $clock (param i32 i32) (result i32)))
    (import "env" "lacking" (func $lacking))
    (import "env" "__cpp_exception" (tag $thrown (param i32)))
    (global $own (mut i32) (i32.const 0))
    (func $create (export "PyInit_a") (result i32)
        try (result i32)
            try (call $lacking) delegate 0
            (block (try_table (catch_all 0) (throw $thrown (global.get $stack))))
            (call $clock (global.get $variable) (global.get $pointer))
        catch $thrown
            try (drop (call $malloc (i32.const 1))) catch_all rethrow 0 end
        catch_all
            i32.const 0
        end)
    (func (export "__wasm_call_ctors") (global.set $own (global.get $base)))
    (elem (global.get $slots) $create)
    (data (global.get $base) "data"))"#;

/// Returns the first Python runtime, which never changes.
fn runtime() -> Vec<u8> {
    gradebox_released::all().iter().find(|it| it.name == "std/python").unwrap().component()
}

fn extension(name: &str, code: Vec<u8>) -> ExtensionModule {
    ExtensionModule { path: format!("/site-packages/{name}"), code }
}

#[test]
fn linking_gives_the_same_bytes_in_every_release() {
    let code = wat::parse_str(LIBRARY).unwrap();
    let extensions = [extension("b.so", code.clone()), extension("a-emscripten.so", code)];
    let linked = link(&runtime(), &extensions).unwrap();
    crate::snapshot::split::split(&linked).unwrap();
    assert_eq!(
        (LINK_VERSION, &*hex::encode(Sha256::digest(linked))),
        (1, "7a3de75bc0cd983d8e96eee100032f772aa0d161138dfd09fd189b4777f4c9d6")
    );
}

#[test]
fn a_damaged_extension_is_linked_or_refused_without_a_panic() {
    let (runtime, sound) = (runtime(), wat::parse_str(LIBRARY).unwrap());
    let symbols = RuntimeSymbols::read(&runtime).unwrap();
    let mut refused = 0;
    for at in 0..sound.len() {
        for byte in [0, 1, 0x0b, 0x7f, 0x80, 0xff, sound[at].wrapping_add(1)] {
            let mut code = sound.clone();
            code[at] = byte;
            let mut space = Space { next_address: PAGE, next_slot: 1, data: Vec::new() };
            let linked = Library::link(&extension("a.so", code), &symbols, &mut space);
            refused += usize::from(linked.is_err());
        }
    }
    assert!(refused > sound.len());
}

#[test]
fn an_extension_may_not_write_over_the_runtime_or_outgrow_it() {
    let runtime = runtime();
    for (needs, body, words) in [
        ("(memory 4 0)", r#"(data (i32.const 8) "x")"#, "data outside"),
        ("(table 1 0)", "(func) (elem (i32.const 1) 0)", "functions outside"),
        ("(memory 4000000000 0)", "", "too much data"),
        ("(memory 1 40)", "", "alignment"),
        ("(table 4000000000 0)", "", "too many functions"),
    ] {
        let text = format!(
            r#"(module (@dylink.0 (mem-info {needs})) (import "env" "memory" (memory 0))
                (import "env" "__indirect_function_table" (table 0 funcref)) {body})"#
        );
        let error = link(&runtime, &[extension("a.so", wat::parse_str(text).unwrap())]);
        let error = format!("{:#}", error.map(drop).unwrap_err());
        assert!(error.contains("a.so") && error.contains(words), "{error}");
    }
}
