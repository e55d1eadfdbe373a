//! A component that exports the contract's interfaces, and its instances.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use wasmtime::Result;
use wasmtime::component::{Component, InstancePre};

use crate::bindings::{generating, grading, program};
use crate::call::{Call, as_host};
use crate::snapshot::{Image, Keeper};
use crate::state::State;
use crate::wasi::Clock;
use crate::{Failure, LoadError, Role, Script, contract, link};

/// A component, with the state that its instances start in.
pub(crate) struct Contract {
    /// Instances are interchangeable if this is the same.
    pub(crate) id: u64,
    pub(crate) linked: InstancePre<State>,
    pub(crate) grading: Option<grading::GuestIndices>,
    pub(crate) generating: Option<generating::GuestIndices>,
    program: Option<program::GuestIndices>,
    /// None if the component was not split.
    pub(crate) image: Option<Image>,
    /// As it was when the image was taken.
    pub(crate) clock: Clock,
    /// What it runs, if it is a runtime.
    pub(crate) script: Option<Arc<Script>>,
}

/// What one instance exports.
pub(crate) struct Exports {
    grading: Option<grading::Guest>,
    generating: Option<generating::Guest>,
    program: Option<program::Guest>,
}

/// What the host holds of an instance.
pub(crate) struct Live {
    pub(crate) contract_id: u64,
    pub(crate) exports: Arc<Exports>,
    /// None if it cannot be restored.
    pub(crate) keeper: Option<Keeper>,
    /// The bytes of its memories and tables when it was made.
    pub(crate) size: u64,
}

pub(crate) fn misfit(error: wasmtime::Error) -> LoadError {
    let problem = format!("does not fit the plugin contract: {error:#}");
    LoadError::new(problem, "build it again from an unchanged copy of the WIT")
}

impl Contract {
    pub(crate) fn new(component: &Component, image: Option<Image>) -> Result<Self, LoadError> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let (engine, shape) = (component.engine(), component.component_type());
        let exports = || shape.exports(engine).map(|(name, _)| name);
        contract::check_versions(exports().chain(shape.imports(engine).map(|(name, _)| name)))?;
        let has =
            |wanted| exports().filter_map(contract::interface).any(|(name, _)| name == wanted);
        if !has("grading") && !has("generating") {
            return Err(LoadError::new(
                "is WebAssembly, but exports neither a grader nor a generator, and is not a program",
                "in Rust, export the grader with `gradebox_sdk::grader!`",
            ));
        }
        let linked =
            link::link(component, image.as_ref().map(|image| &image.module)).map_err(misfit)?;
        let grading = has("grading").then(|| grading::GuestIndices::new(&linked));
        let generating = has("generating").then(|| generating::GuestIndices::new(&linked));
        let program = has("program").then(|| program::GuestIndices::new(&linked));
        Ok(Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            program: program.transpose().map_err(misfit)?,
            grading: grading.transpose().map_err(misfit)?,
            generating: generating.transpose().map_err(misfit)?,
            clock: Clock::default(),
            script: None,
            linked,
            image,
        })
    }

    /// The same code, starting from another image.
    pub(crate) fn with_image(&self, image: Image) -> Result<Self, LoadError> {
        Ok(Self { script: self.script.clone(), ..Self::new(self.linked.component(), Some(image))? })
    }

    /// Gives `call` an instance unless it has a restored one, and fuel for its set-up.
    pub(crate) fn start(&self, call: &mut Call) -> Result<Arc<Exports>> {
        let state = call.store.data_mut();
        (state.script, state.clock) = (self.script.clone(), self.clock.clone());
        let live = match call.live.take() {
            Some(live) => live,
            None => self.instantiate(call)?,
        };
        let exports = Arc::clone(&call.live.insert(live).exports);
        call.budget_setup()?;
        if let Some(script) = &self.script {
            if !self.image.as_ref().is_some_and(|image| image.is_snapshot) {
                // A runtime keeps what went wrong, and says so again when it is next called.
                call.load_script(script.size(), |call| {
                    exports.grading()?.call_describe(&mut call.store).map(drop)
                })?;
            }
            call.store.data_mut().clock.finish_loading();
        }
        Ok(exports)
    }

    fn instantiate(&self, call: &mut Call) -> Result<Live> {
        // The image's twin is the host's, and does not count against the plugin.
        call.store.data_mut().memory.expect_twin(self.image.is_some());
        let instance = call.instantiate(|store| self.linked.instantiate(store))?;
        let store = &mut call.store;
        let exports = Exports {
            grading: self
                .grading
                .as_ref()
                .map(|indices| indices.load(&mut *store, &instance))
                .transpose()?,
            generating: self
                .generating
                .as_ref()
                .map(|indices| indices.load(&mut *store, &instance))
                .transpose()?,
            program: self
                .program
                .as_ref()
                .map(|indices| indices.load(&mut *store, &instance))
                .transpose()?,
        };
        let size = store.data().memory.used();
        let keeper = self
            .image
            .as_ref()
            .map(|image| as_host(store, |store| Keeper::start(store, instance, image)))
            .transpose()?;
        Ok(Live { contract_id: self.id, exports: Arc::new(exports), keeper, size })
    }

    /// What an `err` from one of its exports means.
    pub(crate) fn failure(&self, message: String) -> Failure {
        if self.script.is_some() { Failure::of_script(message) } else { Failure::reported(message) }
    }
}

impl Exports {
    pub(crate) fn grading(&self) -> Result<&grading::Guest> {
        self.grading.as_ref().ok_or_else(|| is_not(Role::Grader))
    }

    pub(crate) fn generating(&self) -> Result<&generating::Guest> {
        self.generating.as_ref().ok_or_else(|| is_not(Role::Generator))
    }

    pub(crate) fn program(&self) -> Result<&program::Guest> {
        self.program
            .as_ref()
            .ok_or_else(|| Failure::reported("the runtime cannot run a submission".into()).into())
    }
}

fn is_not(role: Role) -> wasmtime::Error {
    Failure::reported(format!("the plugin is not a {role}")).into()
}
