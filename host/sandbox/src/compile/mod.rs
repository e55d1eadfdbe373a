//! Turns a plugin's bytes into native code, by way of the compile cache.

pub(crate) mod cache;
pub(crate) mod child;
pub(crate) mod native;
pub(crate) mod shipped;
pub(crate) mod wrap;

use std::borrow::Cow;
use std::path::PathBuf;

use anyhow::anyhow;
use bytesize::ByteSize;
use sha2::{Digest, Sha256};
use tracing::{debug, info};
use wasmtime::Engine;

use self::cache::CompileCache;
use self::child::Compiler;
use self::native::{NativeCode, SerializedCode, precompile};
use crate::engine::Allocation;
use crate::failure::LoadError;

const MAX_COMPONENT: usize = 256 << 20;

/// Finds a plugin's native code in the cache, or else compiles it.
#[derive(Clone)]
pub(crate) struct CodeLoader {
    pub(crate) engine: Engine,
    allocation: Allocation,
    pub(crate) cache: Option<CompileCache>,
    compiler: Option<Compiler>,
}

impl CodeLoader {
    pub(crate) fn new(
        engine: Engine,
        allocation: Allocation,
        cache: Option<PathBuf>,
        compiler: Option<Compiler>,
    ) -> Self {
        let cache = cache.and_then(|folder| {
            CompileCache::open(&folder, &engine)
                .inspect_err(|reason| info!(?folder, %reason, "the compile cache cannot be used"))
                .ok()
        });
        Self { engine, allocation, cache, compiler }
    }

    /// Loads the plugin whose SHA-256 is `digest`, split into code and state if `splits` is set and
    /// the plugin allows it. `plugin` is a name for log events.
    pub(crate) fn load<'a>(
        &self,
        plugin: &str,
        digest: &[u8; 32],
        splits: bool,
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<NativeCode, LoadError> {
        self.load_by_key(plugin, digest, splits, || checked(bytes(), digest))
    }

    /// Like [`Self::load`], for code that is cached under `key`, a hash of all that `bytes` makes it from.
    pub(crate) fn load_by_key<'a>(
        &self,
        plugin: &str,
        key: &[u8; 32],
        splits: bool,
        bytes: impl FnOnce() -> Result<Cow<'a, [u8]>, LoadError>,
    ) -> Result<NativeCode, LoadError> {
        let [code_key, image_key] = part_keys(key);
        let [whole_key, reason_key] = [if splits { "unsplit" } else { "whole" }, "reason"]
            .map(|part| format!("{}-{part}", hex::encode(key)));
        let log_unsplit =
            |reason: &str| info!(plugin, reason, "the plugin cannot be snapshotted or restored");
        let shipped = self.compiler.as_ref().and_then(|compiler| compiler.precompiled.as_ref());
        let shipped = shipped.map(|folder| CompileCache::shipped(folder, &self.engine));
        for cache in self.cache.iter().chain(&shipped) {
            if splits
                && let Some(NativeCode::Component(code)) = cache.get(&code_key)
                && let Some(NativeCode::Module(image)) = cache.get(&image_key)
            {
                return Ok(NativeCode::Split(code, image));
            }
        }
        if let Some(cache) = &self.cache
            && let Some(native) = cache.get(&whole_key)
        {
            if splits {
                log_unsplit(cache.get_text(&reason_key).as_deref().unwrap_or("not recorded"));
            }
            return Ok(native);
        }

        let bytes = bytes()?;
        let compiled = if let Some(compiler) = &self.compiler {
            debug!(plugin, "compiling in a child process");
            compiler.compile(&bytes, self.allocation, splits)
        } else {
            info!(plugin, "compiling in this process, without limits: no child compiler was given");
            precompile(&self.engine, &bytes, splits)
        };
        let SerializedCode { code, image } = compiled.map_err(LoadError::uncompilable)?;
        let cache_and_load = |key, compiled| {
            self.cache.iter().for_each(|cache| cache.put(key, compiled));
            #[expect(unsafe_code, reason = "loads native code")]
            // SAFETY: `precompile` has just made the bytes, either in this process or in the child,
            // for which the caller of `Compiler::new` has vouched.
            unsafe { NativeCode::deserialize(&self.engine, compiled) }
                .map_err(LoadError::uncompilable)
        };
        match &image {
            Ok(image) => {
                match (cache_and_load(&code_key, &code)?, cache_and_load(&image_key, image)?) {
                    (NativeCode::Component(code), NativeCode::Module(image)) => {
                        Ok(NativeCode::Split(code, image))
                    }
                    _ => Err(LoadError::uncompilable(anyhow!("its parts do not fit"))),
                }
            }
            Err(reason) => {
                if splits {
                    log_unsplit(reason);
                    self.cache.iter().for_each(|cache| cache.put(&reason_key, reason.as_bytes()));
                }
                cache_and_load(&whole_key, &code)
            }
        }
    }
}

/// Returns the cache keys of the code and of the image of the split plugin `key`.
fn part_keys(key: &[u8; 32]) -> [String; 2] {
    ["code", "image"].map(|part| format!("{}-{part}", hex::encode(key)))
}

/// Returns `bytes` if they are WebAssembly of an allowed size, and their SHA-256 is `digest`.
pub(crate) fn checked<'a>(
    bytes: Cow<'a, [u8]>,
    digest: &[u8; 32],
) -> Result<Cow<'a, [u8]>, LoadError> {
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
    // The cache is keyed by digest, so other bytes under this digest would replace the real plugin.
    if Sha256::digest(&bytes)[..] != digest[..] {
        return Err(LoadError::new("does not match its digest", "restore it from a sound copy"));
    }
    Ok(bytes)
}
