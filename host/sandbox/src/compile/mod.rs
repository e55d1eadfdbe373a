//! From a plugin's bytes to native code.

mod cache;
mod child;
mod wrap;

use std::borrow::Cow;

use bytesize::ByteSize;
use sha2::{Digest, Sha256};
use wasmtime::component::Component;
use wasmtime::{Engine, Module, Precompiled};

pub(crate) use self::cache::Cache;
pub use self::child::{Compiler, serve_compilation};
pub use self::wrap::wrap;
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

pub(crate) enum Native {
    Component(Component),
    Module(Module),
}

impl Sandbox {
    pub(crate) fn native<'a>(
        &self,
        digest: &[u8; 32],
        origin: Origin,
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Native, LoadError> {
        let key = hex::encode(digest);
        if let Some(native) = self.cached(&key) {
            return Ok(native);
        }
        let bytes = bytes();
        check(&bytes, digest)?;
        let compiled = match (&self.compiler, origin) {
            (Some(compiler), Origin::Stranger) => compiler.compile(&bytes, self.allocation),
            _ => precompile(&self.engine, &bytes),
        };
        self.adopt(&key, &compiled.map_err(|cause| invalid(&cause))?)
    }

    pub(crate) fn cached(&self, key: &str) -> Option<Native> {
        self.cache.as_ref()?.get(&self.engine, key)
    }

    /// Compiles bytes that gradebox has made itself, and keeps the result under `key`.
    pub(crate) fn compile_own(&self, key: &str, bytes: &[u8]) -> Result<Native, LoadError> {
        self.adopt(key, &compile(&self.engine, bytes).map_err(|cause| invalid(&cause))?)
    }

    fn adopt(&self, key: &str, compiled: &[u8]) -> Result<Native, LoadError> {
        if let Some(cache) = &self.cache {
            cache.put(key, compiled);
        }
        #[expect(unsafe_code, reason = "loads native code")]
        // SAFETY: both callers pass what `compile` has just made, here or in the configured compiler.
        let native = unsafe {
            match Engine::detect_precompiled(compiled) {
                Some(Precompiled::Module) => {
                    Module::deserialize(&self.engine, compiled).map(Native::Module)
                }
                _ => Component::deserialize(&self.engine, compiled).map(Native::Component),
            }
        };
        native.map_err(|error| invalid(&format!("{error:#}")))
    }
}

pub(crate) fn check(bytes: &[u8], digest: &[u8; 32]) -> Result<(), LoadError> {
    if !bytes.starts_with(b"\0asm") {
        let help = "give a `.py`, `.js` or `.ts` script, or the `.wasm` file that `gradebox plugin build` makes";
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

pub(crate) fn invalid(cause: &str) -> LoadError {
    LoadError::new(
        format!("cannot be compiled: {}", cause.trim()),
        "build it again for the `grader` world, without threads, exceptions, GC or relaxed SIMD",
    )
}

fn precompile(engine: &Engine, bytes: &[u8]) -> Result<Vec<u8>, String> {
    compile(engine, &wrap(bytes)?)
}

fn compile(engine: &Engine, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let is_module = wasmparser::Parser::is_core_wasm(bytes);
    let compiled = if is_module {
        engine.precompile_module(bytes)
    } else {
        engine.precompile_component(bytes)
    };
    compiled.map_err(|error| format!("{error:#}"))
}
