use std::fs::{self, DirBuilder, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Mode, OFlags};
use tempfile::NamedTempFile;
use tracing::{debug, info};
use wasmtime::component::Component;
use wasmtime::{Engine, Module, Precompiled};

use super::native::{NativeCode, to_anyhow};
use crate::engine::engine_version;
use crate::snapshot::split::SPLIT_VERSION;

/// A folder of compiled plugins, each followed by its CRC-32. An entry is native code, so no other
/// user may have write access to the folder. Any trouble with the cache only costs a compilation.
#[derive(Clone)]
pub(crate) struct CompileCache {
    folder: PathBuf,
    engine: Engine,
    /// A hash of all that compiled code depends on, apart from the plugin.
    engine_key: u64,
}

/// The CRC-32 of any bytes that are followed by their own CRC-32 in little-endian order.
const CRC_RESIDUE: u32 = 0x2144_df1c;

impl CompileCache {
    pub(crate) fn open(folder: &Path, engine: &Engine) -> Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        ensure!(is_private(&fs::metadata(folder)?), "another user can write to the folder");
        let mut hasher = DefaultHasher::new();
        // Wasmtime's own compatibility check covers only its major version.
        (engine.precompile_compatibility_hash(), engine_version()).hash(&mut hasher);
        (env!("CARGO_PKG_VERSION"), SPLIT_VERSION).hash(&mut hasher);
        Ok(Self { folder: folder.into(), engine: engine.clone(), engine_key: hasher.finish() })
    }

    /// Names a folder of code that came with gradebox. Its keys leave out the processor's features,
    /// which wasmtime checks when it loads an entry.
    pub(super) fn shipped(folder: &Path, engine: &Engine) -> Self {
        let versions =
            format!("{} {} {SPLIT_VERSION}", engine_version(), env!("CARGO_PKG_VERSION"));
        let engine_key = crc32fast::hash(versions.as_bytes()).into();
        Self { folder: folder.into(), engine: engine.clone(), engine_key }
    }

    pub(crate) fn get(&self, key: &str) -> Option<NativeCode> {
        let native = self.check(key).and_then(|entry| entry.load(&self.engine));
        match &native {
            Ok(_) => debug!(key, "loaded from the compile cache"),
            Err(error) if error.downcast_ref() == Some(&rustix::io::Errno::NOENT) => {
                debug!(key, "not in the compile cache");
            }
            Err(error) => {
                info!(key, reason = format!("{error:#}"), "ignored a compile cache entry")
            }
        }
        native.ok()
    }

    /// Returns an entry that holds text instead of code.
    pub(crate) fn get_text(&self, key: &str) -> Option<String> {
        String::from_utf8(self.check(key).ok()?.content().ok()?).ok()
    }

    /// Opens an entry, and checks it and the folder through their descriptors. A check by path would
    /// not do, since whoever can write to a parent folder could redirect the path at any moment.
    fn check(&self, key: &str) -> Result<CheckedEntry> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        let folder = rustix::fs::open(&self.folder, flags | OFlags::DIRECTORY, Mode::empty());
        let folder = File::from(folder?);
        ensure!(is_private(&folder.metadata()?), "another user can write to the folder");
        // A link could lead to a file of the user's whose content a stranger chose, and opening a
        // FIFO would wait for ever.
        let flags = flags | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let file = rustix::fs::openat(&folder, self.file_name(key), flags, Mode::empty());
        let file = File::from(file?);
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "the entry is not a regular file");
        ensure!(is_private(&metadata), "another user can write to the entry");
        ensure!(checksum(&file)? == CRC_RESIDUE, "the entry is damaged");
        Ok(CheckedEntry(file))
    }

    pub(crate) fn put(&self, key: &str, content: &[u8]) {
        if let Err(reason) = self.write(key, content) {
            info!(key, %reason, "cannot write to the compile cache");
        }
    }

    /// Writes an entry, and returns its path.
    pub(super) fn write(&self, key: &str, content: &[u8]) -> io::Result<PathBuf> {
        let (mut file, path) =
            (NamedTempFile::new_in(&self.folder)?, self.folder.join(self.file_name(key)));
        file.write_all(content)?;
        file.write_all(&crc32fast::hash(content).to_le_bytes())?;
        file.persist(&path)?;
        Ok(path)
    }

    /// Removes all but the newest `kept` entries whose keys contain `kind`.
    pub(crate) fn prune(&self, kind: &str, kept: usize) {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let entries = entries.filter(|entry| entry.file_name().to_string_lossy().contains(kind));
        let mut entries: Vec<_> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
            .collect();
        entries.sort();
        entries.iter().rev().skip(kept).for_each(|(_, path)| drop(fs::remove_file(path)));
    }

    fn file_name(&self, key: &str) -> String {
        format!("{key}-{:016x}", self.engine_key)
    }
}

/// An open entry that is undamaged, and that only this user can have written.
struct CheckedEntry(File);

impl CheckedEntry {
    /// Loads the entry, by mapping it if possible: that is quicker than reading, and processes share
    /// the pages. Wasmtime maps a component only from a path, so it gets the open descriptor's.
    fn load(self, engine: &Engine) -> Result<NativeCode> {
        let descriptor = PathBuf::from(format!("/dev/fd/{}", self.0.as_raw_fd()));
        if self.is_at(&descriptor) {
            return self.map(engine, &descriptor);
        }
        info!("reading a compile cache entry instead of mapping it: there is no /dev/fd");
        self.read(engine)
    }

    fn is_at(&self, path: &Path) -> bool {
        match (self.0.metadata(), fs::metadata(path)) {
            (Ok(open), Ok(named)) => (open.dev(), open.ino()) == (named.dev(), named.ino()),
            _ => false,
        }
    }

    fn map(&self, engine: &Engine, descriptor: &Path) -> Result<NativeCode> {
        let kind = Engine::detect_precompiled_file(descriptor).map_err(to_anyhow)?;
        #[expect(unsafe_code, reason = "loads native code")]
        // SAFETY: `descriptor` names the checked file for as long as that is open, and `put`
        // replaces an entry by renaming, so a mapped one never changes.
        let native = unsafe {
            match kind.context("the entry is not compiled code")? {
                Precompiled::Module => {
                    Module::deserialize_file(engine, descriptor).map(NativeCode::Module)
                }
                Precompiled::Component => {
                    Component::deserialize_file(engine, descriptor).map(NativeCode::Component)
                }
            }
        };
        native.map_err(to_anyhow)
    }

    #[expect(unsafe_code, reason = "loads native code")]
    fn read(self, engine: &Engine) -> Result<NativeCode> {
        // SAFETY: the bytes are those of the checked file.
        unsafe { NativeCode::deserialize(engine, &self.content()?) }
    }

    /// Returns the entry's bytes, without their checksum.
    fn content(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.0.rewind()?;
        self.0.read_to_end(&mut bytes)?;
        bytes.truncate(bytes.len().saturating_sub(size_of::<u32>()));
        Ok(bytes)
    }
}

/// Whether only this user and root, who may have installed gradebox, can write to a file.
fn is_private(metadata: &fs::Metadata) -> bool {
    let owners = [rustix::process::geteuid().as_raw(), 0];
    owners.contains(&metadata.uid()) && metadata.mode() & 0o022 == 0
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

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use tempfile::TempDir;

    use super::*;
    use crate::engine::{self, Allocation};

    /// Makes a cache with a compiled module under `module`, and a component under `component`.
    fn filled() -> (TempDir, Engine, CompileCache) {
        let home = tempfile::tempdir().unwrap();
        let engine = Engine::new(&engine::config(Allocation::OnDemand)).unwrap();
        let cache = CompileCache::open(&home.path().join("compiled"), &engine).unwrap();
        let (module, component) = (wasm_encoder::Module::new(), wasm_encoder::Component::new());
        cache.put("module", &engine.precompile_module(&module.finish()).unwrap());
        cache.put("component", &engine.precompile_component(&component.finish()).unwrap());
        (home, engine, cache)
    }

    fn path(cache: &CompileCache, key: &str) -> PathBuf {
        cache.folder.join(cache.file_name(key))
    }

    #[test]
    fn an_entry_that_is_replaced_after_its_check_is_not_what_loads() {
        for load in [CheckedEntry::load, CheckedEntry::read] {
            for (checked, other) in [("module", "component"), ("component", "module")] {
                let (_home, engine, cache) = filled();
                let entry = cache.check(checked).unwrap();
                fs::rename(path(&cache, other), path(&cache, checked)).unwrap();
                let is_module = matches!(load(entry, &engine).unwrap(), NativeCode::Module(_));
                assert_eq!(is_module, checked == "module");
            }
        }
    }

    #[test]
    fn a_link_is_no_entry() {
        let (_home, _, cache) = filled();
        symlink(path(&cache, "module"), path(&cache, "link")).unwrap();
        assert!(cache.get("link").is_none());
    }

    #[test]
    fn the_folder_is_checked_for_each_entry() {
        let (_home, _, cache) = filled();
        assert!(cache.get("module").is_some());
        fs::set_permissions(&cache.folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(cache.get("module").is_none());
    }
}
