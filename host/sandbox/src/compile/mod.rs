//! From a plugin's bytes to native code.

mod cache;
mod child;

use std::borrow::Cow;

use bytesize::ByteSize;
use sha2::{Digest, Sha256};
use wasmtime::Engine;
use wasmtime::component::Component;

pub(crate) use self::cache::Cache;
pub use self::child::{Compiler, serve_compilation};
use crate::{LoadError, Sandbox};

const MAX_COMPONENT: usize = 256 << 20;

/// Whose code a plugin is. Both kinds run under the same rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// It ships with gradebox, so it is known to compile in reasonable time.
    Released,
    /// Anyone's.
    Stranger,
}

impl Sandbox {
    pub(crate) fn component<'a>(
        &self,
        digest: &[u8; 32],
        origin: Origin,
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Component, LoadError> {
        if let Some(component) =
            self.cache.as_ref().and_then(|cache| cache.get(&self.engine, digest))
        {
            return Ok(component);
        }
        let bytes = bytes();
        check(&bytes, digest)?;
        let native = match (&self.compiler, origin) {
            (Some(compiler), Origin::Stranger) => compiler.compile(&bytes, self.allocation),
            _ => precompile(&self.engine, &bytes),
        };
        let native = native.map_err(|cause| invalid(&cause))?;
        if let Some(cache) = &self.cache {
            cache.put(digest, &native);
        }
        #[expect(unsafe_code, reason = "loads native code")]
        // SAFETY: `native` is what `precompile` has just made, here or in the configured compiler.
        let component = unsafe { Component::deserialize(&self.engine, &native) };
        component.map_err(|error| invalid(&format!("{error:#}")))
    }
}

fn check(bytes: &[u8], digest: &[u8; 32]) -> Result<(), LoadError> {
    if !bytes.starts_with(b"\0asm") {
        let help = "give the `.wasm` file that building the plugin makes";
        return Err(LoadError::new("is not a WebAssembly file", help));
    }
    if bytes.len() > MAX_COMPONENT {
        let problem = format!("is larger than the limit of {}", ByteSize(MAX_COMPONENT as u64));
        return Err(LoadError::new(
            problem,
            "keep data in files, and grant them with `grant.files`",
        ));
    }
    // The cache is keyed by digest: other bytes under this one would stand in for the real plugin.
    if Sha256::digest(bytes)[..] != digest[..] {
        return Err(LoadError::new("does not match its digest", "restore it from a sound copy"));
    }
    Ok(())
}

fn invalid(cause: &str) -> LoadError {
    LoadError::new(
        format!("cannot be compiled: {}", cause.trim()),
        "build it again for the `grader` world, without threads, exceptions, GC or relaxed SIMD",
    )
}

fn precompile(engine: &Engine, bytes: &[u8]) -> Result<Vec<u8>, String> {
    engine.precompile_component(&as_component(bytes)?).map_err(|error| format!("{error:#}"))
}

/// A compiler for `wasm32-unknown-unknown` makes a core module that carries its WIT. Wrapping it
/// here spares its author a tool.
fn as_component(bytes: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    if !bytes.starts_with(b"\0asm\x01\0\0\0") {
        return Ok(Cow::Borrowed(bytes));
    }
    wit_component::ComponentEncoder::default()
        .module(bytes)
        .and_then(|mut encoder| encoder.encode())
        .map(Cow::Owned)
        .map_err(|error| format!("{error:#}"))
}
