use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, Instance, InstancePre};
use wasmtime::{Module, Result};

use crate::bindings::{generating, grading, program};
use crate::call::Call;
use crate::compile::Native;
use crate::program::Program;
use crate::state::State;
use crate::{
    Capability, Description, Failure, Limits, LoadError, Origin, Outcome, Role, Sandbox, Script,
};
use crate::{contract, link};

/// What a plugin that is not told its own name goes by. Renaming its file then moves no verdict.
pub const UNNAMED: &str = "__script__";

/// A compiled plugin. Clones share its code.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) sandbox: Sandbox,
    pub(crate) body: Body,
    /// Stands for [`UNNAMED`] in all that is shown to people.
    pub(crate) name: Arc<str>,
}

#[derive(Clone)]
pub(crate) enum Body {
    Contract(Contract),
    Program(Program),
}

/// A component that exports the contract's interfaces.
#[derive(Clone)]
pub(crate) struct Contract {
    linked: InstancePre<State>,
    grading: Option<grading::GuestIndices>,
    generating: Option<generating::GuestIndices>,
    program: Option<program::GuestIndices>,
    /// What it runs, if it is a runtime.
    pub(crate) script: Option<Arc<Script>>,
    /// Whether each new instance has to load that script.
    pub(crate) loads_script: bool,
}

impl Sandbox {
    /// Loads the plugin whose SHA-256 is `digest`. `bytes` is called only if it has to be compiled.
    /// `name` is for a plugin that has none of its own.
    pub fn load<'a>(
        &self,
        name: &str,
        digest: &[u8; 32],
        origin: Origin,
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Plugin, LoadError> {
        let body = match self.native(digest, origin, bytes)? {
            Native::Module(module) => Body::Program(Program::module(&module).map_err(misfit)?),
            Native::Component(component) => match Program::component(&component).map_err(misfit)? {
                Some(program) => Body::Program(program),
                None => Body::Contract(Contract::new(&component, None)?),
            },
        };
        Ok(Plugin { sandbox: self.clone(), body, name: name.into() })
    }
}

fn misfit(error: wasmtime::Error) -> LoadError {
    let problem = format!("does not fit the plugin contract: {error:#}");
    LoadError::new(problem, "build it again from an unchanged copy of the WIT")
}

impl Contract {
    /// `image` is the module that gives a runtime its memory.
    pub(crate) fn new(component: &Component, image: Option<&Module>) -> Result<Self, LoadError> {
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
        let linked = link::link(component, image).map_err(misfit)?;
        let grading = has("grading").then(|| grading::GuestIndices::new(&linked));
        let generating = has("generating").then(|| generating::GuestIndices::new(&linked));
        let program = has("program").then(|| program::GuestIndices::new(&linked));
        Ok(Self {
            program: program.transpose().map_err(misfit)?,
            grading: grading.transpose().map_err(misfit)?,
            generating: generating.transpose().map_err(misfit)?,
            script: None,
            loads_script: false,
            linked,
        })
    }

    /// A new instance, with fuel for its set-up.
    pub(crate) fn start(&self, call: &mut Call) -> Result<Instance> {
        call.store.data_mut().script.clone_from(&self.script);
        let instance = call.instantiate(|store| self.linked.instantiate(store))?;
        if let Some(script) = &self.script {
            if self.loads_script {
                // A runtime keeps what went wrong, and says so again when it is next called.
                call.load_script(script.size(), |call| {
                    self.grading(call, instance)?.call_describe(&mut call.store).map(drop)
                })?;
            }
            call.store.data_mut().clock.finish_loading();
        }
        Ok(instance)
    }

    /// What an `err` from one of its exports means.
    pub(crate) fn failure(&self, message: String) -> Failure {
        if self.script.is_some() { Failure::of_script(message) } else { Failure::reported(message) }
    }

    pub(crate) fn grading(&self, call: &mut Call, instance: Instance) -> Result<grading::Guest> {
        self.grading.as_ref().ok_or_else(|| is_not(Role::Grader))?.load(&mut call.store, &instance)
    }

    pub(crate) fn program(&self, call: &mut Call, instance: Instance) -> Result<program::Guest> {
        let cannot = || Failure::reported("the runtime cannot run a submission".into());
        self.program.as_ref().ok_or_else(cannot)?.load(&mut call.store, &instance)
    }

    pub(crate) fn generating(
        &self,
        call: &mut Call,
        instance: Instance,
    ) -> Result<generating::Guest> {
        self.generating
            .as_ref()
            .ok_or_else(|| is_not(Role::Generator))?
            .load(&mut call.store, &instance)
    }
}

fn is_not(role: Role) -> Failure {
    Failure::reported(format!("the plugin is not a {role}"))
}

impl Plugin {
    /// What it can be used as.
    pub fn roles(&self, limits: &Limits) -> Vec<Role> {
        let has = |role: &Role| match (&self.body, role) {
            (Body::Program(_), _) => true,
            (Body::Contract(contract), _) if contract.script.is_some() => {
                self.describe(*role, limits).result.is_ok()
            }
            (Body::Contract(contract), Role::Grader) => contract.grading.is_some(),
            (Body::Contract(contract), Role::Generator) => contract.generating.is_some(),
        };
        [Role::Grader, Role::Generator].into_iter().filter(has).collect()
    }

    /// The interfaces that it can call, such as `gradebox:plugin/files@1.0.0`, read from its bytes.
    pub fn imports(&self) -> BTreeSet<String> {
        let component = match &self.body {
            Body::Contract(Contract { linked, .. })
            | Body::Program(Program::Component(linked, _)) => linked.component(),
            Body::Program(Program::Module(linked)) => {
                return linked
                    .module()
                    .imports()
                    .map(|import| import.module().to_owned())
                    .collect();
            }
        };
        let engine = component.engine();
        let is_function = |item: &ComponentItem| matches!(item, ComponentItem::ComponentFunc(_));
        let is_callable = |item: &ComponentItem| match item {
            ComponentItem::ComponentInstance(interface) => {
                interface.exports(engine).any(|(_, export)| is_function(&export.ty))
            }
            item => is_function(item),
        };
        let shape = component.component_type();
        let callable = shape.imports(engine).filter(|(_, import)| is_callable(&import.ty));
        callable.map(|(name, _)| name.to_owned()).collect()
    }

    /// The interfaces that it has. A core module has none.
    pub fn exports(&self) -> Vec<String> {
        let (Body::Contract(Contract { linked, .. })
        | Body::Program(Program::Component(linked, _))) = &self.body
        else {
            return Vec::new();
        };
        let shape = linked.component().component_type();
        shape
            .exports(linked.engine())
            .map(|(name, _)| name.to_owned())
            .filter(|name| name.contains(':'))
            .collect()
    }

    /// The most that it can ask for, whatever it says of itself.
    pub fn reach(&self) -> BTreeSet<Capability> {
        let imports = self.imports();
        let interfaces = imports.iter().filter_map(|name| contract::interface(name));
        let given = matches!(self.body, Body::Program(_)).then_some(Capability::Transcript);
        interfaces.flat_map(|(name, _)| Capability::behind(name)).copied().chain(given).collect()
    }

    /// Asks it what it is, in one of its roles.
    pub fn describe(&self, role: Role, limits: &Limits) -> Outcome<Description> {
        self.call(limits, |call| {
            let Body::Contract(contract) = &self.body else {
                return Ok(Description::of_program(&self.name));
            };
            let instance = contract.start(call)?;
            let described = match role {
                Role::Grader => contract.grading(call, instance)?.call_describe(&mut call.store)?,
                Role::Generator => {
                    contract.generating(call, instance)?.call_describe(&mut call.store)?
                }
            };
            Ok(Description::check(
                described.map_err(|message| contract.failure(message))?,
                &self.name,
            )?)
        })
    }
}
