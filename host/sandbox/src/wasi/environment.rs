//! A machine with nothing on it: no variables, terminal, folders or network.

use wasmtime::Result;
use wasmtime::component::Val;

use super::{Exit, Function, Handle, PROGRAM_NAME, STATELESS};

pub(super) fn define(interface: &str, function: Function<'_, '_>) -> Option<Result<()>> {
    Some(match (interface, function.name) {
        ("cli/environment", "get-environment") => {
            function.is(|_, ()| Ok((Vec::<(String, String)>::new(),)))
        }
        ("cli/environment", "get-arguments") => function
            .is(|state, ()| Ok((Vec::from_iter(state.console.as_ref().map(|_| PROGRAM_NAME)),))),
        ("cli/environment", "initial-cwd") => function.is(|_, ()| Ok((None::<String>,))),
        ("cli/exit", "exit") => {
            function.is(|_, (status,): (Result<(), ()>,)| exit(status.is_err().into()))
        }
        ("cli/exit", "exit-with-code") => function.is(|_, (status,)| exit(status)),
        ("cli/terminal-stdin" | "cli/terminal-stdout" | "cli/terminal-stderr", _) => {
            function.is(|_, ()| Ok((None::<Handle>,)))
        }
        ("filesystem/preopens", "get-directories") => {
            function.is(|_, ()| Ok((Vec::<(Handle, String)>::new(),)))
        }
        ("sockets/instance-network", "instance-network") => {
            function.is(|state, ()| state.handle(STATELESS))
        }
        ("sockets/tcp-create-socket" | "sockets/udp-create-socket", _)
        | ("sockets/ip-name-lookup", "resolve-addresses") => access_denied(function),
        _ => return None,
    })
}

fn exit(status: u8) -> Result<()> {
    Err(Exit(status.into()).into())
}

/// An error that the guest's language reports in its usual way. It is untyped so that the large
/// types of these functions need not be spelled out.
fn access_denied(function: Function<'_, '_>) -> Result<()> {
    function.instance.func_new(function.name, |mut store, _, params, results| {
        for param in params {
            match param {
                Val::Resource(borrowed) => borrowed.resource_drop(&mut store)?,
                Val::String(name) => store.data_mut().host.charge(name.len())?,
                _ => store.data_mut().host.charge(0)?,
            }
        }
        results.fill(Val::Result(Err(Some(Box::new(Val::Enum("access-denied".into()))))));
        Ok(())
    })
}
