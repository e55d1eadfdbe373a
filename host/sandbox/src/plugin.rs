use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use wasmtime::component::InstancePre;
use wasmtime::component::types::ComponentItem;

use crate::compile::Native;
use crate::instance::{Contract, misfit};
use crate::program::Program;
use crate::snapshot::Image;
use crate::state::State;
use crate::{Capability, Description, Limits, LoadError, Outcome, Role, Sandbox, contract};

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
    Contract(Arc<Contract>),
    Program(Program),
}

impl Sandbox {
    /// Loads the plugin whose SHA-256 is `digest`. `bytes` is called only if it has to be compiled.
    /// `name` is for a plugin that has none of its own.
    pub fn load<'a>(
        &self,
        name: &str,
        digest: &[u8; 32],
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Plugin, LoadError> {
        let body = match self.native(digest, self.snapshots, bytes)? {
            Native::Module(module) => Body::Program(Program::module(&module).map_err(misfit)?),
            Native::Component(component) => match Program::component(&component).map_err(misfit)? {
                Some(program) => Body::Program(program),
                None => Body::Contract(Contract::new(&component, None)?.into()),
            },
            Native::Split(code, image) => {
                Body::Contract(Contract::new(&code, Some(Image::new(image, false)))?.into())
            }
        };
        Ok(Plugin { sandbox: self.clone(), body, name: name.into() })
    }
}

impl Plugin {
    pub(crate) fn contract(&self) -> Option<&Contract> {
        let Body::Contract(contract) = &self.body else { return None };
        Some(contract)
    }

    /// None for a core module.
    fn component(&self) -> Option<&InstancePre<State>> {
        match &self.body {
            Body::Contract(contract) => Some(&contract.linked),
            Body::Program(Program::Component(linked, _)) => Some(linked),
            Body::Program(Program::Module(_)) => None,
        }
    }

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
        if let Body::Program(Program::Module(linked)) = &self.body {
            return linked.module().imports().map(|import| import.module().to_owned()).collect();
        }
        let Some(component) = self.component().map(InstancePre::component) else {
            return BTreeSet::new();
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
        let Some(linked) = self.component() else {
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
        self.call(self.contract(), limits, |call| {
            let Body::Contract(contract) = &self.body else {
                return Ok(Description::of_program(&self.name));
            };
            let exports = contract.start(call)?;
            let described = match role {
                Role::Grader => exports.grading()?.call_describe(&mut call.store)?,
                Role::Generator => exports.generating()?.call_describe(&mut call.store)?,
            };
            Ok(Description::check(
                described.map_err(|message| contract.failure(message))?,
                &self.name,
            )?)
        })
    }
}
