use wasmtime::Result;

use crate::bindings::imports::{exec, submission};
use crate::state::State;
use crate::{Capability, Failure};

/// No [`Access`](crate::Access) holds a runtime, so every program is refused.
impl exec::Host for State {
    fn run(&mut self, _: String, _: String, _: String) -> Result<Result<String, exec::Stop>> {
        Err(Capability::Exec.refusal())
    }
}

fn not_a_driver() -> wasmtime::Error {
    Failure::denied("the plugin used `submission`, which only the driver's side of `exec` may")
        .into()
}

impl submission::Host for State {
    fn call(&mut self, _: Vec<u8>) -> Result<Result<Vec<u8>, exec::Stop>> {
        Err(not_a_driver())
    }

    fn restart(&mut self) -> Result<()> {
        Err(not_a_driver())
    }
}
