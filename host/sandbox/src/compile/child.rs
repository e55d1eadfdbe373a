//! Compiling in a child process. Compilation has no limits of its own, and a small component can
//! be made to take hours or all of the machine's memory.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use wasmtime::Engine;

use super::Compiled;
use crate::{Allocation, engine};

const CPU_SECONDS: u64 = 180;
const MEMORY_GIB: u64 = 4;

/// A command that does nothing but call [`serve_compilation`]. What it prints is run as native
/// code, so it must be this same program.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// The executable.
    pub program: PathBuf,
    /// Its arguments.
    pub arguments: Vec<OsString>,
}

impl Compiler {
    pub(super) fn compile(
        &self,
        bytes: &[u8],
        allocation: Allocation,
        splits: bool,
    ) -> Result<Compiled, String> {
        let run = || {
            let mut child = Command::new(&self.program)
                .args(&self.arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                // If the child dies before it has read this, its exit status says why.
                let header = [allocation == Allocation::Pooled, splits].map(u8::from);
                stdin.write_all(&header).and_then(|()| stdin.write_all(bytes)).ok();
            }
            child.wait_with_output()
        };
        let output = run().map_err(|error| format!("the compiler did not start: {error}"))?;
        match output.status.code() {
            Some(0) => {
                let (length, parts) =
                    output.stdout.split_first_chunk().ok_or("the compiler gave nothing")?;
                let (code, image) = parts
                    .split_at_checked(u64::from_le_bytes(*length) as usize)
                    .ok_or("the compiler's reply is cut short")?;
                Ok(Compiled { code: code.into(), image: (!image.is_empty()).then(|| image.into()) })
            }
            Some(1) => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
            _ => Err(format!(
                "the compiler was stopped ({}) for want of time or memory; it may use {CPU_SECONDS} s of CPU and {MEMORY_GIB} GiB, or what `ulimit` allows",
                output.status
            )),
        }
    }
}

/// The child's side of a [`Compiler`]. It limits the whole process, so call it from `main` alone.
pub fn serve_compilation() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            writeln!(io::stderr(), "{error}").ok();
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<(), Box<dyn std::error::Error>> {
    lower(Resource::Core, 0)?;
    lower(Resource::Cpu, CPU_SECONDS)?;
    // macOS refuses this limit, and would not enforce it.
    lower(Resource::Data, MEMORY_GIB << 30).ok();

    let mut request = Vec::new();
    io::stdin().read_to_end(&mut request)?;
    let ([pooled, splits], bytes) =
        request.split_first_chunk().ok_or("there is no plugin on standard input")?;
    let allocation = if *pooled == 1 { Allocation::Pooled } else { Allocation::OnDemand };
    let Compiled { code, image } =
        super::precompile(&Engine::new(&engine::config(allocation))?, bytes, *splits == 1)?;
    let mut stdout = io::stdout();
    [&(code.len() as u64).to_le_bytes()[..], &code, &image.unwrap_or_default()]
        .iter()
        .try_for_each(|part| stdout.write_all(part))?;
    Ok(stdout.flush()?)
}

fn lower(resource: Resource, to: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(to, |current| current.min(to)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}
