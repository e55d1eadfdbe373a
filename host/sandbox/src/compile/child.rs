//! Compiles in a child process. Compilation has no limits of its own, and a small component can
//! be made to take hours or all of the machine's memory.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result, anyhow, bail};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use wasmtime::Engine;

use super::native::{SerializedCode, precompile, to_anyhow};
use crate::engine::{self, Allocation};

const CPU_SECONDS: u64 = 180;
const MEMORY_GIB: u64 = 4;

/// The command that compiles plugins in a child process.
#[derive(Clone, Debug)]
pub struct Compiler {
    program: PathBuf,
    arguments: Vec<OsString>,
    /// The folder of script runtimes that were compiled when the program was built.
    pub(super) precompiled: Option<PathBuf>,
}

impl Compiler {
    /// Names the executable to run for each compilation, and its arguments.
    ///
    /// # Safety
    ///
    /// What the command prints is run in this process as native code, without validation. Whenever
    /// it is run, it must call [`serve_compilation`] from this same build of the crate, and write
    /// nothing else to standard output.
    #[expect(unsafe_code, reason = "the command's output is loaded as native code")]
    pub unsafe fn new(program: PathBuf, arguments: Vec<OsString>) -> Self {
        Self { program, arguments, precompiled: None }
    }

    /// Names a folder that may hold what `precompile_runtime` wrote.
    /// It is used only if no other user but root can write to it.
    ///
    /// # Safety
    ///
    /// Its files are run as native code, so they must come from where the program itself does.
    #[expect(unsafe_code, reason = "the folder's files are loaded as native code")]
    #[must_use]
    pub unsafe fn with_precompiled(self, folder: PathBuf) -> Self {
        Self { precompiled: Some(folder), ..self }
    }

    /// Sends the child a byte for `allocation`, a byte for `splits`, and the plugin. The reply is
    /// the length of the code, whether it was split, the code, and the image or the reason for none.
    pub(super) fn compile(
        &self,
        bytes: &[u8],
        allocation: Allocation,
        splits: bool,
    ) -> Result<SerializedCode> {
        let run = || {
            let mut child = Command::new(&self.program)
                .args(&self.arguments)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                // If the child dies before it has read the request, its exit status says why.
                let header = [allocation == Allocation::Pooled, splits].map(u8::from);
                stdin.write_all(&header).and_then(|()| stdin.write_all(bytes)).ok();
            }
            child.wait_with_output()
        };
        let output = run().context("the compiler did not start")?;
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        match output.status.code() {
            Some(0) => {
                let ([length @ .., is_split], parts) =
                    output.stdout.split_first_chunk::<9>().context("the compiler gave nothing")?;
                let (code, rest) = parts
                    .split_at_checked(u64::from_le_bytes(*length) as usize)
                    .context("the compiler's reply is cut short")?;
                let image = if *is_split == 1 { Ok(rest.into()) } else { Err(text(rest)) };
                Ok(SerializedCode { code: code.into(), image })
            }
            Some(1) => Err(anyhow!(text(&output.stderr))),
            _ => bail!(
                "the compiler was stopped ({}) for want of time or memory; it may use {CPU_SECONDS} s of CPU and {MEMORY_GIB} GiB, or what `ulimit` allows",
                output.status
            ),
        }
    }
}

/// Serves one request from a [`Compiler`]. It limits the whole process, so call it only from `main`.
pub fn serve_compilation() -> ExitCode {
    match serve() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            writeln!(io::stderr(), "{error:#}").ok();
            ExitCode::FAILURE
        }
    }
}

fn serve() -> Result<()> {
    lower_limit(Resource::Core, 0)?;
    lower_limit(Resource::Cpu, CPU_SECONDS)?;
    // macOS refuses this limit, and would not enforce it.
    lower_limit(Resource::Data, MEMORY_GIB << 30).ok();

    let mut request = Vec::new();
    io::stdin().read_to_end(&mut request)?;
    let ([pooled, splits], bytes) =
        request.split_first_chunk().context("there is no plugin on standard input")?;
    let allocation = if *pooled == 1 { Allocation::Pooled } else { Allocation::OnDemand };
    let engine = Engine::new(&engine::config(allocation)).map_err(to_anyhow)?;
    let SerializedCode { code, image } = precompile(&engine, bytes, *splits == 1)?;
    let mut stdout = io::stdout();
    stdout.write_all(&(code.len() as u64).to_le_bytes())?;
    stdout.write_all(&[image.is_ok().into()])?;
    stdout.write_all(&code)?;
    stdout.write_all(&image.unwrap_or_else(String::into_bytes))?;
    Ok(stdout.flush()?)
}

fn lower_limit(resource: Resource, to: u64) -> io::Result<()> {
    let limit = Some(getrlimit(resource).current.map_or(to, |current| current.min(to)));
    Ok(setrlimit(resource, Rlimit { current: limit, maximum: limit })?)
}
