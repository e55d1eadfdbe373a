//! A script as a plugin: a released runtime, and the files that it loads.
//!
//! Loading a script can take seconds, so it is done once and the runtime's memory is kept. Each call
//! is then on a new instance that starts with a private copy of that memory.

mod image;
mod split;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use wasmtime::Module;
use wasmtime::component::{Component, WasmList};

pub(crate) use self::split::IMAGE_IMPORT;
use crate::compile::{self, Native};
use crate::plugin::{Body, Contract};
use crate::{Executor, Limits, LoadError, Outcome, Plugin, Sandbox};

/// A snapshot takes tens of megabytes, so one that took less fuel than this is not cached.
const WORTH_CACHING: u64 = 2_000_000_000;

/// Each edit of a script makes another.
const MOST_CACHED: usize = 8;

const SNAPSHOT: &str = "snapshot";

/// A script, with the modules and packages that are pinned beside it.
#[derive(Clone, Debug)]
pub struct Script {
    /// The script's own path among `files`.
    pub entry: String,
    /// By path.
    pub files: BTreeMap<String, Arc<[u8]>>,
}

impl Script {
    pub(crate) fn size(&self) -> u64 {
        self.files.values().map(|content| content.len() as u64).sum()
    }
}

/// An interpreter that gradebox has released.
pub struct Runtime {
    sandbox: Sandbox,
    digest: [u8; 32],
    code: Component,
    image: Module,
}

impl Sandbox {
    /// Loads the runtime whose SHA-256 is `digest`. `bytes` is called only if it has to be compiled.
    ///
    /// A snapshot holds memory alone, so between calls a runtime must keep nothing in its globals or
    /// tables. That is why only gradebox's own may be given.
    pub fn runtime<'a>(
        &self,
        digest: &[u8; 32],
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Runtime, LoadError> {
        let [code_key, image_key] =
            ["code", "image"].map(|part| format!("{}-{part}", hex::encode(digest)));
        let parts = match self.cached(&code_key).zip(self.cached(&image_key)) {
            Some(parts) => parts,
            None => {
                let bytes = bytes();
                compile::check(&bytes, digest)?;
                let (code, memory) = split::split(&bytes)
                    .map_err(|error| compile::invalid(&format!("{error:#}")))?;
                (
                    self.compile_own(&code_key, &code)?,
                    self.compile_own(&image_key, &image::module(&memory))?,
                )
            }
        };
        match parts {
            (Native::Component(code), Native::Module(image)) => {
                Ok(Runtime { sandbox: self.clone(), digest: *digest, code, image })
            }
            _ => Err(LoadError::new("has a damaged entry in the cache", "delete the cache")),
        }
    }
}

impl Runtime {
    /// Runs the top level of `script`, which is shown to people as `name`. An error in the script
    /// comes from [`Plugin::describe`].
    pub fn load(
        &self,
        name: &str,
        script: Script,
        limits: &Limits,
    ) -> Result<Outcome<Plugin>, LoadError> {
        let (key, script) = (self.key(&script, limits), Arc::new(script));
        let plugin = |image, loads_script| {
            let mut contract = Contract::new(&self.code, Some(image))?;
            (contract.script, contract.loads_script) = (Some(Arc::clone(&script)), loads_script);
            let plugin = Plugin {
                sandbox: self.sandbox.clone(),
                body: Body::Contract(contract.clone()),
                name: name.into(),
            };
            Ok((plugin, contract))
        };
        let cached = self.sandbox.snapshots.then(|| self.sandbox.cached(&key)).flatten();
        if let Some(Native::Module(image)) = cached {
            return Ok(Outcome::free(plugin(&image, false)?.0));
        }

        let (plain, contract) = plugin(&self.image, true)?;
        let Outcome { result, log, usage, unanswered } = plain.call(limits, |call| {
            let instance = contract.start(call)?;
            // A new instance would not have the WASI handles that the memory refers to.
            if !self.sandbox.snapshots || call.store.data().handles > 0 {
                return Ok(None);
            }
            call.store.set_hostcall_fuel(usize::MAX);
            let read = instance
                .get_typed_func::<(), (WasmList<u8>,)>(&mut call.store, split::READ_EXPORT)?;
            let (memory,) = read.call(&mut call.store, ())?;
            Ok(Some((image::module(memory.as_le_slice(&call.store)), call.loading_fuel)))
        });
        let result = match result {
            Err(failure) => Err(failure),
            Ok(None) => Ok(plain),
            Ok(Some((image, fuel))) => {
                let image = Module::new(self.code.engine(), image)
                    .map_err(|error| compile::invalid(&format!("{error:#}")))?;
                if let Some(cache) = self.sandbox.cache.as_ref().filter(|_| fuel >= WORTH_CACHING) {
                    image.serialize().iter().for_each(|compiled| cache.put(&key, compiled));
                    cache.prune(SNAPSHOT, MOST_CACHED);
                }
                Ok(plugin(&image, false)?.0)
            }
        };
        Ok(Outcome { result, log, usage, unanswered })
    }

    /// Runs either side of `exec`, each under `limits`.
    pub fn executor(&self, limits: &Limits) -> Result<Executor, LoadError> {
        let runtime = Contract::new(&self.code, Some(&self.image))?;
        Ok(Executor { sandbox: self.sandbox.clone(), runtime, limits: *limits })
    }

    /// Of all that a snapshot depends on.
    fn key(&self, script: &Script, limits: &Limits) -> String {
        let mut hasher = Sha256::new_with_prefix(self.digest);
        hasher.update(format!("{:?} {} {}", script.entry, limits.fuel, limits.memory));
        for (path, content) in &script.files {
            hasher.update(format!("{path:?} {}:", content.len()));
            hasher.update(content);
        }
        format!("{}-{SNAPSHOT}", hex::encode(hasher.finalize()))
    }
}
