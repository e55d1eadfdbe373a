//! The capabilities: real imports in WebAssembly, and fixtures in a native test.
//!
//! The two are chosen at compile time, not through a trait object, so that a component imports
//! only the capabilities that its code calls.

#[cfg(not(target_arch = "wasm32"))]
mod fixtures;
#[cfg(target_arch = "wasm32")]
mod imports;

#[cfg(not(target_arch = "wasm32"))]
pub(crate) use fixtures::{Host, log};
#[cfg(target_arch = "wasm32")]
pub(crate) use imports::{Host, log};
