use crate::Capability;
use crate::bindings::imports::judge;
use crate::state::State;

/// No [`Access`](crate::Access) holds a judge, so every question is refused.
impl judge::Host for State {
    fn ask(&mut self, _: judge::Question) -> wasmtime::Result<judge::Reply> {
        Err(Capability::Judge.refusal())
    }
}
