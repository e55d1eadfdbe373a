//! Runs a plugin on one sample: confined, metered, and from a pristine state every time.
//!
//! [`Sandbox::load`] gives a [`Plugin`], [`Plugin::grader`] a [`Grader`], and [`Grader::grade`] an
//! [`Outcome`]. This is the only crate that names wasmtime, and it knows nothing of suites.

mod bindings;
mod call;
mod capability;
mod compile;
mod contract;
mod description;
mod desk;
mod engine;
mod failure;
#[doc(hidden)]
pub mod fuzzing;
mod generator;
mod grader;
mod instance;
mod limits;
mod link;
mod plugin;
mod prepared;
mod program;
mod script;
mod snapshot;
mod state;
mod verdict;
mod wasi;

pub use call::{Outcome, Usage};
pub use capability::{Access, Capability, Executor, FileEntry, FileView, Question, Reply};
pub use compile::{Compiler, serve_compilation, wrap};
pub use contract::{CONTRACT_VERSION, Role};
pub use description::Description;
pub use engine::{Allocation, Options, Sandbox, THREAD_STACK};
pub use failure::{Failure, FailureKind, LoadError};
pub use generator::Draw;
pub use grader::{Grader, Sample};
pub use limits::Limits;
pub use plugin::{Plugin, UNNAMED};
pub use script::{Runtime, Script};
pub use verdict::{Decision, Evidence, Verdict};

/// The name and full version of the WebAssembly engine, on which fuel counts depend.
pub fn engine_version() -> String {
    format!("wasmtime {}", wasmtime_environ::VERSION)
}
