//! A script as a plugin: a released runtime, and the files that it loads.
//!
//! Loading a script can take seconds, so it is done once, and calls start from a snapshot of that.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use wasmtime::component::Component;

use crate::compile::{self, Native};
use crate::instance::Contract;
use crate::plugin::Body;
use crate::snapshot::Image;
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
    image: Image,
}

impl Sandbox {
    /// Loads the runtime whose SHA-256 is `digest`. `bytes` is called only if it has to be compiled.
    pub fn runtime<'a>(
        &self,
        digest: &[u8; 32],
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Runtime, LoadError> {
        match self.native(digest, true, bytes)? {
            Native::Split(code, image) => Ok(Runtime {
                sandbox: self.clone(),
                digest: *digest,
                code,
                image: Image::new(image, false),
            }),
            _ => Err(compile::invalid("it has state that no snapshot can hold")),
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
        let plugin = |image| {
            let mut contract = Contract::new(&self.code, Some(image))?;
            contract.script = Some(Arc::clone(&script));
            Ok(Plugin {
                sandbox: self.sandbox.clone(),
                body: Body::Contract(contract.into()),
                name: name.into(),
            })
        };
        let cached = self.sandbox.snapshots.then(|| self.sandbox.cached(&key)).flatten();
        if let Some(Native::Module(image)) = cached {
            return plugin(Image::new(image, true)).map(Outcome::free);
        }

        let plain = plugin(self.image.clone())?;
        let Outcome { result, log, usage, unanswered } = plain.call(None, limits, |call| {
            plain.contract().map(|contract| contract.start(call)).transpose()?;
            // A new instance would not have the WASI handles that the memory refers to.
            let is_possible = self.sandbox.snapshots && call.store.data().handles == 0;
            Ok((is_possible.then(|| call.snapshot()).flatten(), call.loading_fuel))
        });
        let result = match result {
            Err(failure) => Err(failure),
            Ok((None, _)) => Ok(plain),
            Ok((Some(image), fuel)) => {
                if let Some(cache) = self.sandbox.cache.as_ref().filter(|_| fuel >= WORTH_CACHING) {
                    image.module.serialize().iter().for_each(|compiled| cache.put(&key, compiled));
                    cache.prune(SNAPSHOT, MOST_CACHED);
                }
                Ok(plugin(image)?)
            }
        };
        Ok(Outcome { result, log, usage, unanswered })
    }

    /// Runs either side of `exec`, each under `limits`.
    pub fn executor(&self, limits: &Limits) -> Result<Executor, LoadError> {
        Ok(Executor::new(
            &self.sandbox,
            Contract::new(&self.code, Some(self.image.clone()))?,
            limits,
        ))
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
