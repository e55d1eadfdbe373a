use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::PathBuf;

use tempfile::NamedTempFile;
use wasmtime::component::Component;
use wasmtime::{Engine, Module, Precompiled};

use super::Native;

/// Compiled plugins, each followed by its CRC-32. An entry is native code, so the folder must be
/// the user's alone. Any trouble with the cache only costs a compilation.
#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
    engine_key: u64,
}

/// The CRC-32 of any bytes that are followed by their own, in little-endian order.
const CRC_RESIDUE: u32 = 0x2144_df1c;

impl Cache {
    pub(crate) fn open(folder: PathBuf, engine: &Engine) -> Option<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        is_private(&fs::metadata(&folder).ok()?).then(|| {
            let mut hasher = DefaultHasher::new();
            // The engine's own check knows only its major version.
            (engine.precompile_compatibility_hash(), crate::engine_version()).hash(&mut hasher);
            (env!("CARGO_PKG_VERSION"), crate::snapshot::LAYOUT).hash(&mut hasher);
            Self { folder, engine_key: hasher.finish() }
        })
    }

    pub(crate) fn get(&self, engine: &Engine, key: &str) -> Option<Native> {
        let path = self.path(key);
        let file = File::open(&path).ok()?;
        if !is_private(&file.metadata().ok()?) || checksum(&file).ok()? != CRC_RESIDUE {
            return None;
        }
        #[expect(unsafe_code, reason = "loads native code")]
        // SAFETY: only this user can have written the entry, its checksum shows it undamaged, and
        // `put` replaces an entry by renaming, so a mapped one never changes.
        unsafe {
            match Engine::detect_precompiled_file(&path).ok()?? {
                Precompiled::Module => {
                    Module::deserialize_file(engine, path).ok().map(Native::Module)
                }
                Precompiled::Component => {
                    Component::deserialize_file(engine, path).ok().map(Native::Component)
                }
            }
        }
    }

    pub(crate) fn put(&self, key: &str, native: &[u8]) {
        let write = || -> io::Result<()> {
            let mut file = NamedTempFile::new_in(&self.folder)?;
            file.write_all(native)?;
            file.write_all(&crc32fast::hash(native).to_le_bytes())?;
            file.persist(self.path(key))?;
            Ok(())
        };
        write().ok();
    }

    /// Removes all but the newest `kept` entries whose keys hold `kind`.
    pub(crate) fn prune(&self, kind: &str, kept: usize) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let entries = entries.filter(|entry| entry.file_name().to_string_lossy().contains(kind));
        let mut entries: Vec<_> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        entries.sort();
        entries.iter().rev().skip(kept).for_each(|(_, path)| drop(fs::remove_file(path)));
    }

    fn path(&self, key: &str) -> PathBuf {
        self.folder.join(format!("{key}-{:016x}", self.engine_key))
    }
}

fn is_private(metadata: &fs::Metadata) -> bool {
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0
}

fn checksum(file: impl Read) -> io::Result<u32> {
    let mut reader = BufReader::with_capacity(256 << 10, file);
    let mut hasher = crc32fast::Hasher::new();
    loop {
        let chunk = reader.fill_buf()?;
        if chunk.is_empty() {
            return Ok(hasher.finalize());
        }
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
}
