//! Compiles a script runtime ahead of time, so that a wheel or a release archive can come with it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Error, Result};
use wasmtime::Engine;

use super::cache::CompileCache;
use super::native::{SerializedCode, precompile, to_anyhow};
use super::part_keys;
use crate::engine::{self, Allocation};
use crate::extension::{self, ExtensionModule};

/// Writes native code for `runtime`, whose SHA-256 is `digest`, into `folder`. The code suits most
/// processors of this machine's kind. On any other, wasmtime refuses it, and it is compiled as usual.
pub fn precompile_runtime(
    folder: &Path,
    digest: &[u8; 32],
    runtime: &[u8],
    extensions: &[ExtensionModule],
) -> Result<()> {
    let mut config = engine::config(Allocation::Pooled);
    // Naming the target turns off the features that only this machine may have.
    config.target(&target_lexicon::HOST.to_string()).map_err(to_anyhow)?;
    if cfg!(target_arch = "x86_64") {
        #[expect(unsafe_code, reason = "code for the wrong processor would crash")]
        // SAFETY: this engine runs nothing, and one that loads its code checks the features first.
        unsafe {
            config.cranelift_flag_enable("x86-64-v3");
        }
    }
    let engine = Engine::new(&config).map_err(to_anyhow)?;
    let linked =
        if extensions.is_empty() { runtime.into() } else { extension::link(runtime, extensions)? };
    let SerializedCode { code, image } = precompile(&engine, &linked, true)?;

    fs::create_dir_all(folder)?;
    fs::set_permissions(folder, Permissions::from_mode(0o755))?;
    let cache = CompileCache::shipped(folder, &engine);
    let [code_key, image_key] = part_keys(&extension::runtime_key(digest, extensions));
    for (key, content) in [(code_key, code), (image_key, image.map_err(Error::msg)?)] {
        fs::set_permissions(cache.write(&key, &content)?, Permissions::from_mode(0o644))?;
    }
    Ok(())
}
