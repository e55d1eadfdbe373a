use wasmtime::Result;

use crate::Failure;
use crate::bindings::imports::bundle;
use crate::state::State;

fn no_script() -> wasmtime::Error {
    Failure::denied("the plugin is a script runtime, and was given no script").into()
}

impl bundle::Host for State {
    fn entry(&mut self) -> Result<String> {
        Err(no_script())
    }

    fn paths(&mut self) -> Result<Vec<String>> {
        Err(no_script())
    }

    fn read(&mut self, _: String) -> Result<Option<Vec<u8>>> {
        Err(no_script())
    }
}
