use std::borrow::Cow;
use std::collections::BTreeSet;

use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, InstancePre};

use crate::bindings::{generating, grading, imports};
use crate::state::State;
use crate::{Capability, Failure, FailureKind, Limits, LoadError, Origin, Outcome, Role, Sandbox};
use crate::{contract, link};

const MAX_DESCRIPTION: usize = 1 << 20;

/// A compiled plugin. Clones share its code.
#[derive(Clone)]
pub struct Plugin {
    pub(crate) sandbox: Sandbox,
    pub(crate) linked: InstancePre<State>,
    pub(crate) grading: Option<grading::GuestIndices>,
    generating: Option<generating::GuestIndices>,
}

/// What a plugin says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// Letters, digits and `-_./`.
    pub name: String,
    /// Its version.
    pub version: semver::Version,
    /// One line for people.
    pub summary: String,
    /// The JSON Schema of its config, unchecked.
    pub config_schema: Option<String>,
    /// What it cannot work without.
    pub needs: BTreeSet<Capability>,
}

impl Sandbox {
    /// Loads the plugin whose SHA-256 is `digest`. `bytes` is called only if it has to be compiled.
    pub fn load<'a>(
        &self,
        digest: &[u8; 32],
        origin: Origin,
        bytes: impl FnOnce() -> Cow<'a, [u8]>,
    ) -> Result<Plugin, LoadError> {
        let component = self.component(digest, origin, bytes)?;
        let (grades, generates) = self.exports(&component)?;
        let mismatch = |error: wasmtime::Error| {
            let problem = format!("does not fit the plugin contract: {error:#}");
            LoadError::new(problem, "build it again from an unchanged copy of the WIT")
        };
        let linked = link::link(&self.engine, &component).map_err(mismatch)?;
        let grading = grades.then(|| grading::GuestIndices::new(&linked));
        let generating = generates.then(|| generating::GuestIndices::new(&linked));
        Ok(Plugin {
            sandbox: self.clone(),
            grading: grading.transpose().map_err(mismatch)?,
            generating: generating.transpose().map_err(mismatch)?,
            linked,
        })
    }

    /// Whether a component exports `grading`, and `generating`.
    fn exports(&self, component: &Component) -> Result<(bool, bool), LoadError> {
        let shape = component.component_type();
        let exports = || shape.exports(&self.engine).map(|(name, _)| name);
        contract::check_versions(
            exports().chain(shape.imports(&self.engine).map(|(name, _)| name)),
        )?;
        let has =
            |wanted| exports().filter_map(contract::interface).any(|(name, _)| name == wanted);
        match (has("grading"), has("generating")) {
            (false, false) => Err(LoadError::new(
                "is WebAssembly, but exports neither a grader nor a generator",
                "in Rust, export the grader with `gradebox_sdk::grader!`",
            )),
            found => Ok(found),
        }
    }
}

impl Plugin {
    /// What it exports: at least one role.
    pub fn roles(&self) -> Vec<Role> {
        let roles =
            [(self.grading.is_some(), Role::Grader), (self.generating.is_some(), Role::Generator)];
        roles.into_iter().filter_map(|(exported, role)| exported.then_some(role)).collect()
    }

    /// The interfaces that it can call, such as `gradebox:plugin/files@1.0.0`, read from its bytes.
    pub fn imports(&self) -> BTreeSet<String> {
        let engine = &self.sandbox.engine;
        let is_function = |item: &ComponentItem| matches!(item, ComponentItem::ComponentFunc(_));
        let is_callable = |item: &ComponentItem| match item {
            ComponentItem::ComponentInstance(interface) => {
                interface.exports(engine).any(|(_, export)| is_function(&export.ty))
            }
            item => is_function(item),
        };
        let shape = self.linked.component().component_type();
        let callable = shape.imports(engine).filter(|(_, import)| is_callable(&import.ty));
        callable.map(|(name, _)| name.to_owned()).collect()
    }

    /// The most that it can ask for, whatever it says of itself.
    pub fn reach(&self) -> BTreeSet<Capability> {
        let imports = self.imports();
        let interfaces = imports.iter().filter_map(|name| contract::interface(name));
        interfaces.flat_map(|(name, _)| Capability::behind(name)).copied().collect()
    }

    /// Asks it what it is, in one of its roles.
    pub fn describe(&self, role: Role, limits: &Limits) -> Outcome<Description> {
        self.call(limits, |call, instance| {
            let store = &mut call.store;
            let described = match (role, &self.grading, &self.generating) {
                (Role::Grader, Some(exports), _) => {
                    exports.load(&mut *store, &instance)?.call_describe(store)?
                }
                (Role::Generator, _, Some(exports)) => {
                    exports.load(&mut *store, &instance)?.call_describe(store)?
                }
                _ => Err(format!("the plugin is not a {role}")),
            };
            Ok(Description::try_from(described.map_err(Failure::reported)?)?)
        })
    }
}

impl TryFrom<imports::types::Description> for Description {
    type Error = Failure;

    fn try_from(raw: imports::types::Description) -> Result<Self, Failure> {
        let broken = |message: String| Failure::new(FailureKind::Verdict, message);
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        if !(1..=128).contains(&raw.name.len()) || !raw.name.chars().all(allowed) {
            let rule = "a plugin's name is 1 to 128 letters, digits and `-_./`";
            return Err(broken(format!("{rule}, not `{}`", raw.name)));
        }
        let version = raw.version.parse().map_err(|_| {
            broken(format!("a plugin's version looks like `1.0.0`, not `{}`", raw.version))
        })?;
        let schema = raw.config_schema.as_ref().map_or(0, String::len);
        if raw.version.len() > 128 || raw.summary.len() + schema > MAX_DESCRIPTION {
            return Err(broken("the plugin's description is too long".into()));
        }
        Ok(Self {
            name: raw.name,
            version,
            summary: raw.summary,
            config_schema: raw.config_schema,
            needs: raw.needs.into_iter().map(Into::into).collect(),
        })
    }
}
