//! Makes a plugin of a script, by loading it into a released runtime.
//!
//! Loading a script can take seconds, so it is done once, and calls start from a snapshot of that.

use std::borrow::Cow;
use std::sync::Arc;

use sha2::{Digest, Sha256};
use tracing::{debug, info};
use wasmtime::component::Component;

use crate::call::{Call, CallOutcome};
use crate::compile::checked;
use crate::compile::native::NativeCode;
use crate::component::LinkedComponent;
use crate::exec::Executor;
use crate::exec_runtime::ExecRuntime;
use crate::extension::{self, ExtensionModule, runtime_key};
use crate::failure::LoadError;
use crate::limits::CallLimits;
use crate::plugin::{Plugin, PluginKind};
use crate::sandbox::Sandbox;
use crate::script::ScriptFiles;
use crate::snapshot::image::StateImage;

/// The least fuel that loading must use for its snapshot, of tens of megabytes, to be cached.
const MIN_FUEL_TO_CACHE: u64 = 2_000_000_000;

/// How many snapshots of scripts the cache keeps. Each edit of a script makes another.
const MAX_CACHED: usize = 16;

/// The suffix of the cache key of a script's snapshot.
const SNAPSHOT: &str = "snapshot";

/// An interpreter that gradebox has released.
pub struct ScriptRuntime {
    sandbox: Sandbox,
    /// A hash of the runtime and its extensions.
    key: [u8; 32],
    code: Component,
    image: StateImage,
}

impl Sandbox {
    /// Loads the runtime whose SHA-256 is `digest`, with `extensions` linked into it. `bytes` is
    /// called only if it has to be compiled.
    pub fn runtime<'a>(
        &self,
        digest: &[u8; 32],
        extensions: &[ExtensionModule],
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<ScriptRuntime, LoadError> {
        let key = runtime_key(digest, extensions);
        let linked = || {
            let runtime = checked(bytes(), digest)?;
            if extensions.is_empty() {
                return Ok(runtime);
            }
            extension::link(&runtime, extensions).map(Cow::Owned).map_err(|error| {
                let help = "build the wheel for CPython 3.14 on wasm32-wasi, with other libraries linked statically";
                LoadError::new(format!("cannot load {error:#}"), help)
            })
        };
        match self.loader.load_by_key("script runtime", &key, true, linked)? {
            NativeCode::Split(code, image) => Ok(ScriptRuntime {
                sandbox: self.clone(),
                key,
                code,
                image: StateImage::initial(image),
            }),
            _ => Err(LoadError::uncompilable(anyhow::anyhow!(
                "it has state that no snapshot can hold"
            ))),
        }
    }
}

impl ScriptRuntime {
    /// Runs the top level of `script`, which is shown to people as `name`. An error in the script
    /// comes from [`Plugin::describe`].
    pub fn load(
        &self,
        name: &str,
        script: ScriptFiles,
        limits: &CallLimits,
    ) -> Result<CallOutcome<Plugin>, LoadError> {
        let loaded = self.load_component(name, Arc::new(script), limits)?;
        Ok(loaded.map(|component| self.plugin(name, component)))
    }

    fn plugin(&self, name: &str, component: Arc<LinkedComponent>) -> Plugin {
        let kind = PluginKind::Component(component);
        Plugin { sandbox: self.sandbox.clone(), kind, name: name.into() }
    }

    /// Returns the runtime with `script` loaded, or else ready to load it in each call.
    fn load_component(
        &self,
        name: &str,
        script: Arc<ScriptFiles>,
        limits: &CallLimits,
    ) -> Result<CallOutcome<Arc<LinkedComponent>>, LoadError> {
        let key = self.key(&script, limits);
        let starting_at = |image, unloaded| {
            let mut component = LinkedComponent::new(&self.code, Some(image))?;
            (component.script, component.unloaded) = (Some(Arc::clone(&script)), unloaded);
            Ok(Arc::new(component))
        };
        let with_image = |image| starting_at(image, Vec::new());
        if self.sandbox.snapshots
            && let Some(cache) = &self.sandbox.loader.cache
            && let Some(NativeCode::Module(image)) = cache.get(&key)
        {
            debug!(plugin = name, "calls start from a snapshot of the script, from the cache");
            return with_image(StateImage::snapshot(image)).map(CallOutcome::free);
        }

        let (mut image, mut unloaded, mut prelude_log) = (self.image.clone(), Vec::new(), None);
        if let Some(prelude) = &script.prelude {
            let outcome = self.load_component(name, Arc::clone(prelude), limits)?;
            let Ok(component) = &outcome.result else { return Ok(outcome) };
            image = component.image.clone().unwrap_or(image);
            (unloaded, prelude_log) = (component.unloaded.clone(), Some(outcome.log));
        }
        unloaded.push(Arc::clone(&script));
        let unloaded = starting_at(image, unloaded)?;
        let plugin = self.plugin(name, Arc::clone(&unloaded));
        let CallOutcome { result, log, usage, unanswered } = plugin.call(None, limits, |call| {
            unloaded.start(call)?;
            Ok((self.snapshot(name, call), call.loading_fuel))
        });
        let result = match result {
            Err(failure) => Err(failure),
            Ok((None, _)) => Ok(unloaded),
            Ok((Some(image), fuel)) => {
                if fuel >= MIN_FUEL_TO_CACHE {
                    self.cache_snapshot(&key, &image);
                }
                Ok(with_image(image)?)
            }
        };
        Ok(CallOutcome { result, log: prelude_log.unwrap_or_default() + &log, usage, unanswered })
    }

    /// Returns an executor that runs the driver and the submission of `exec`, each under `limits`.
    /// Both start with `packages` loaded, which is a script that has no main file.
    pub fn executor(
        &self,
        packages: Option<ScriptFiles>,
        limits: &CallLimits,
    ) -> Result<CallOutcome<Executor>, LoadError> {
        let loaded = match packages {
            Some(packages) => self.load_component("exec", Arc::new(packages), limits)?,
            None => CallOutcome::free(Arc::new(LinkedComponent::new(
                &self.code,
                Some(self.image.clone()),
            )?)),
        };
        let runtime = |component| ExecRuntime::new(self.sandbox.clone(), component, *limits);
        Ok(loaded.map(|component| Executor(Arc::new(runtime(component)))))
    }

    /// Takes a snapshot of the script that `call` has just loaded, if that is possible.
    fn snapshot(&self, plugin: &str, call: &mut Call) -> Option<StateImage> {
        let reason = if !self.sandbox.snapshots {
            "snapshots are off".into()
        } else if call.store.data().handles > 0 {
            // A new instance would not have the WASI handles that the memory refers to.
            "loading left a WASI handle open".into()
        } else {
            match call.snapshot() {
                Ok(image) => {
                    debug!(plugin, "calls start from a snapshot of the script");
                    return Some(image);
                }
                Err(error) => format!("{error:#}"),
            }
        };
        info!(plugin, reason, "the script will be loaded for each call");
        None
    }

    fn cache_snapshot(&self, key: &str, image: &StateImage) {
        let Some(cache) = &self.sandbox.loader.cache else { return };
        match image.module.serialize() {
            Ok(compiled) => cache.put(key, &compiled),
            Err(reason) => info!(key, %reason, "cannot write to the compile cache"),
        }
        cache.prune(SNAPSHOT, MAX_CACHED);
    }

    /// Returns the cache key of a script's snapshot: a hash of all that the snapshot depends on.
    fn key(&self, script: &ScriptFiles, limits: &CallLimits) -> String {
        let mut hasher = Sha256::new_with_prefix(self.key);
        hasher.update(format!("{:?} {} {}", script.entry, limits.fuel, limits.memory));
        for (path, content) in &script.files {
            hasher.update(format!("{path:?} {}:", content.len()));
            hasher.update(content);
        }
        if let Some((_, granted)) = &script.granted {
            hasher.update(granted);
        }
        if let Some(prelude) = &script.prelude {
            hasher.update(self.key(prelude, limits));
        }
        format!("{}-{SNAPSHOT}", hex::encode(hasher.finalize()))
    }
}
