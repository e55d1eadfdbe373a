//! The native part of the `gradebox` Python package. The public names and their docs are in its Python code.

mod error;
mod grading;
mod recording;
mod sample;
mod scored;

use std::ffi::{CString, OsString};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use gradebox::sandbox::Compiler;
use gradebox::score::StandaloneOptions;
use gradebox::{Event, Gradebox, Json, LockPolicy, Options, Trust};
use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;

use self::error::{describe, raise};
use self::grading::{PyGrader, PySuite};

/// The sandbox of one Python process, which loads suites and graders.
#[pyclass(frozen)]
struct Host(Gradebox);

#[pymethods]
impl Host {
    /// Starts the sandbox. If `trusted` is None, every command and address is trusted.
    #[new]
    fn new(
        compiler: Vec<OsString>,
        jobs: Option<isize>,
        trusted: Option<Vec<String>>,
    ) -> PyResult<Self> {
        let mut options = Options::default();
        if let Some(jobs) = jobs {
            let jobs =
                usize::try_from(jobs).ok().filter(|jobs| *jobs <= 1024).and_then(NonZeroUsize::new);
            options.jobs =
                jobs.ok_or_else(|| PyValueError::new_err("`jobs` must be from 1 to 1024"))?;
        }
        let digests =
            trusted.map(|all| all.iter().map(|digest| digest.parse()).collect::<Result<_, &str>>());
        let digests = digests.transpose().map_err(PyValueError::new_err)?;
        options.trust = digests.map_or(Trust::Everything, Trust::Only);
        options.compiler = command(compiler);
        Ok(Self(Gradebox::new(options).map_err(raise)?.on_event(warn)))
    }

    fn suite(&self, py: Python<'_>, path: PathBuf, locked: bool, draft: bool) -> PyResult<PySuite> {
        let policy = match (draft, locked) {
            (true, _) => LockPolicy::Draft,
            (_, true) => LockPolicy::Require,
            _ => LockPolicy::Create,
        };
        py.detach(|| self.0.scorer(&path, policy)).map(PySuite).map_err(raise)
    }

    fn grader(
        &self,
        py: Python<'_>,
        source: &str,
        config: &str,
        exec: Option<String>,
        limits: &str,
    ) -> PyResult<PyGrader> {
        let mut options = StandaloneOptions::default();
        (options.config, options.exec) = (Some(Json::parse(config).map_err(raise)?), exec);
        options.limits = Some(Json::parse(limits).map_err(raise)?);
        py.detach(|| self.0.grader(source, &options)).map(PyGrader).map_err(raise)
    }
}

fn warn(event: Event<'_>) {
    if let Event::Warning(warning) = event {
        let text = CString::new(describe(warning).replace('\0', "")).unwrap_or_default();
        Python::attach(|py| PyErr::warn(py, &py.get_type::<PyUserWarning>(), &text, 1).ok());
    }
}

#[expect(unsafe_code, reason = "the compiler's output is loaded as native code")]
fn command(words: Vec<OsString>) -> Option<Compiler> {
    let precompiled = Path::new(words.last()?).with_file_name("precompiled");
    let mut words = words.into_iter();
    // SAFETY: this module is private to the package, which passes only the command that runs its
    // `_compiler.py`. That script calls this module's `serve_compilation`, and the folder beside it
    // is part of the package too.
    Some(unsafe {
        Compiler::new(words.next()?.into(), words.collect()).with_precompiled(precompiled)
    })
}

#[pyfunction]
fn run_command(py: Python<'_>, words: Vec<OsString>, compiler: Vec<OsString>) -> u8 {
    py.detach(|| gradebox_cli::main(words, command(compiler)))
}

#[pyfunction]
fn serve_compilation() -> u8 {
    u8::from(gradebox::sandbox::serve_compilation() != ExitCode::SUCCESS)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Host, PyGrader, PySuite, run_command, serve_compilation};
    #[pymodule_export]
    use super::{error::Error, recording::PyRecording, scored::PyScored};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
