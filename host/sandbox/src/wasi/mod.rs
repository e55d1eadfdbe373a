//! As much of WASI 0.2 as language runtimes need, with nothing real behind it.
//!
//! A plugin is given no folder and no socket, so it can never hold the handle that any other
//! function of `wasi:filesystem` or `wasi:sockets` takes. Those are left undefined.

mod clock;
mod console;
mod environment;
mod random;
mod streams;

use wasmtime::Result;
use wasmtime::component::{
    ComponentNamedList, Lift, LinkerInstance, Lower, Resource, ResourceType,
};

pub(crate) use self::clock::Clock;
pub(crate) use self::console::{Console, Exit, PROGRAM_NAME, Stream};
pub(crate) use self::random::Random;
use crate::state::State;

/// Stands for every WASI resource. Only a pollable has any state, which the clock holds.
struct Opaque;
type Handle = Resource<Opaque>;

/// Any number but these two is a timer's.
const STATELESS: u32 = 0;
const STANDARD_OUTPUT: u32 = u32::MAX;

impl State {
    fn handle(&mut self, number: u32) -> Result<(Handle,)> {
        self.handles += 1;
        self.handles_made += 1;
        Ok((Handle::new_own(number),))
    }
}

pub(crate) fn define_resource(instance: &mut LinkerInstance<'_, State>, name: &str) -> Result<()> {
    instance.resource(name, ResourceType::host::<Opaque>(), |mut store, handle| {
        let state = store.data_mut();
        state.handles = state.handles.saturating_sub(1);
        state.clock.cancel(handle);
        Ok(())
    })
}

/// None if this is not a function that plugins get.
pub(crate) fn define_function(
    instance: &mut LinkerInstance<'_, State>,
    interface: &str,
    name: &str,
) -> Option<Result<()>> {
    let (interface, _patch) = interface.strip_prefix("wasi:")?.split_once("@0.2.")?;
    let function = Function { instance, name };
    match interface {
        "clocks/monotonic-clock" | "clocks/wall-clock" | "io/poll" => {
            clock::define(interface, function)
        }
        "random/random" | "random/insecure" | "random/insecure-seed" => random::define(function),
        "io/streams" | "cli/stdin" | "cli/stdout" | "cli/stderr" => streams::define(function),
        _ => environment::define(interface, function),
    }
}

/// An import that is waiting for its definition.
struct Function<'a, 'linker> {
    instance: &'a mut LinkerInstance<'linker, State>,
    name: &'a str,
}

impl Function<'_, '_> {
    fn is<Params, Results>(self, body: fn(&mut State, Params) -> Result<Results>) -> Result<()>
    where
        Params: ComponentNamedList + Lift + 'static,
        Results: ComponentNamedList + Lower + 'static,
    {
        self.instance.func_wrap(self.name, move |mut store, params| {
            store.data_mut().host.charge(0)?;
            body(store.data_mut(), params)
        })
    }
}
