//! Where things are.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use etcetera::BaseStrategy;
use sha2::{Digest, Sha256};

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the checkout")
}

/// Cargo's output.
pub fn target() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Where tools are installed. Checkouts share it.
pub fn cache() -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy()?.cache_dir().join("gradebox-dev"))
}

/// Public model outputs with their published verdicts. They are not part of the checkout.
pub fn data() -> PathBuf {
    root().join(env::var_os("GRADEBOX_TEST_DATA").unwrap_or_else(|| "../shared/data".into()))
}

/// A SHA-256, as gradebox writes one.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}
