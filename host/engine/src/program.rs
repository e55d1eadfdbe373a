//! Runs a whole Python program by itself, for a client that judges the result.

use std::collections::BTreeMap;
use std::time::Duration;

use gradebox_core::{Blobs, Error, ErrorKind, Result};
use gradebox_sandbox::{CallLimits, Executor, FailureKind};
use gradebox_suite::{ExecGrant, GraderRules, PluginLimits};
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::outcome::host_fault;

const DRIVER: &str = include_str!("program.py");

/// The fuel for each second that a program may take. It is what the sandbox burns in about two.
const FUEL_PER_SECOND: f64 = 1e10;

/// The memory that the interpreter and its packages take before the program starts, in bytes.
const INTERPRETER_MEMORY: u64 = 96 << 20;

/// The wall-clock limit is this many times the program's time, so that a busy machine does not reach it.
const TIMEOUT_FACTOR: u32 = 20;

/// A Python program, with its input and its limits.
#[derive(Clone, Debug, Serialize)]
pub struct Program {
    /// The program's source.
    pub code: String,
    /// What the program reads from standard input.
    pub stdin: String,
    /// The files in the program's working folder: the content of each in Base64, by path.
    pub files: BTreeMap<String, String>,
    /// The paths of the files to return.
    pub fetch_files: Vec<String>,
    /// The time that the program may take. It is counted in fuel, so it ends alike on every machine.
    #[serde(skip)]
    pub time: Duration,
    /// The memory that the program may use, in bytes.
    #[serde(skip)]
    pub memory: u64,
}

/// What a program left when it ended.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct ProgramOutput {
    /// The exit status, or `None` if the program ran out of time.
    pub status: Option<i32>,
    /// What the program printed.
    pub stdout: String,
    /// What the program printed as errors, or else why it was stopped.
    pub stderr: String,
    /// The content in Base64 of each file that was asked for and exists, by path.
    pub files: BTreeMap<String, String>,
}

/// Runs Python programs, each in a pristine sandbox that has numpy and sortedcontainers.
pub struct ProgramRunner(Executor);

impl Engine {
    /// Loads the newest Python runtime as a [`ProgramRunner`].
    pub fn program_runner(&self) -> Result<ProgramRunner> {
        let mut rules = GraderRules::new(PluginLimits::default_for(true));
        rules.grant.exec = Some(ExecGrant::new("python")?);
        let executor = self.executor(&rules, &Blobs::new())?;
        executor
            .map(ProgramRunner)
            .ok_or_else(|| Error::new("no code can be run").with_kind(ErrorKind::Bug))
    }
}

impl ProgramRunner {
    /// Runs `program` on this thread. Only a fault of the machine or of gradebox is an error.
    pub fn run(&self, program: &Program) -> Result<ProgramOutput> {
        let limits = CallLimits {
            fuel: (program.time.as_secs_f64() * FUEL_PER_SECOND) as u64,
            memory: program.memory.saturating_add(INTERPRETER_MEMORY),
            timeout: program.time.max(Duration::from_secs(1)).saturating_mul(TIMEOUT_FACTOR),
        };
        let input = serde_json::json!(program).to_string();
        let stopped = |status, stderr| ProgramOutput { status, stderr, ..ProgramOutput::default() };
        match self.0.run_alone(DRIVER, input, limits) {
            // The program shares its interpreter with the driver, so it can spoil the reply.
            Ok(reply) => Ok(serde_json::from_str(&reply).unwrap_or_else(|_| {
                stopped(Some(1), "the program's result cannot be read".into())
            })),
            Err(failure) => match (host_fault(&failure), failure.kind) {
                (Some(error), _) => Err(error),
                (_, FailureKind::Fuel | FailureKind::Timeout) => Ok(stopped(None, String::new())),
                _ => Ok(stopped(Some(1), failure.message)),
            },
        }
    }
}
