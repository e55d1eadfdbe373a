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
use crate::snapshot::split;
use crate::{LoadError, Sandbox};

const MAX_COMPONENT: usize = 256 << 20;

pub(crate) enum Native {
    Component(Component),
    Module(Module),
    /// A component without its state, and the image that it starts with.
    Split(Component, Module),
}

/// Native code, and that of its image if it was split.
struct Compiled {
    code: Vec<u8>,
    image: Option<Vec<u8>>,
}

impl Sandbox {
    /// A component is split if it can be, and `splits` says so.
    pub(crate) fn native<'a>(
        &self,
        digest: &[u8; 32],
        splits: bool,
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Native, LoadError> {
        let key = |part: &str| format!("{}-{part}", hex::encode(digest));
        let (whole, code, image) =
            (key(if splits { "unsplit" } else { "whole" }), key("code"), key("image"));
        let join = |parts| match parts {
            (Native::Component(code), Native::Module(image)) => Some(Native::Split(code, image)),
            _ => None,
        };
        let split = splits.then(|| join(self.cached(&code).zip(self.cached(&image))?)).flatten();
        if let Some(native) = split.or_else(|| self.cached(&whole)) {
            return Ok(native);
        }
        let bytes = bytes();
        check(&bytes, digest)?;
        let compiled = match &self.compiler {
            Some(compiler) => compiler.compile(&bytes, self.allocation, splits),
            None => precompile(&self.engine, &bytes, splits),
        };
        match compiled.map_err(|cause| invalid(&cause))? {
            Compiled { code: compiled, image: None } => self.adopt(&whole, &compiled),
            Compiled { code: compiled, image: Some(state) } => {
                join((self.adopt(&code, &compiled)?, self.adopt(&image, &state)?))
                    .ok_or_else(|| invalid("its parts do not fit"))
            }
        }
    }

    pub(crate) fn cached(&self, key: &str) -> Option<Native> {
        self.cache.as_ref()?.get(&self.engine, key)
    }

    fn adopt(&self, key: &str, compiled: &[u8]) -> Result<Native, LoadError> {
        if let Some(cache) = &self.cache {
            cache.put(key, compiled);
        }
        #[expect(unsafe_code, reason = "loads native code")]
        // SAFETY: the caller passes what `compile` has just made, here or in the configured compiler.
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

fn check(bytes: &[u8], digest: &[u8; 32]) -> Result<(), LoadError> {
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

/// What is wrong with a component is found by compiling it as it is.
fn precompile(engine: &Engine, bytes: &[u8], splits: bool) -> Result<Compiled, String> {
    let bytes = wrap(bytes)?;
    let in_parts = || {
        let [code, image] = split(&bytes).ok()?;
        Some(Compiled {
            code: compile(engine, &code).ok()?,
            image: Some(compile(engine, &image).ok()?),
        })
    };
    splits
        .then(in_parts)
        .flatten()
        .map_or_else(|| Ok(Compiled { code: compile(engine, &bytes)?, image: None }), Ok)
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
