//! Generated from the contract's widest world. A plugin uses any part of it.

wasmtime::component::bindgen!({
    path: "wit/1.0.0",
    world: "executing-runtime",
    imports: { default: trappable },
});

pub(crate) use self::exports::gradebox::plugin::{generating, grading, program};
pub(crate) use self::gradebox::plugin as imports;
