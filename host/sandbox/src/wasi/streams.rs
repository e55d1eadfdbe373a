//! The only streams there are: an empty standard input, and outputs that go to the log.

use wasmtime::Result;
use wasmtime::component::{ComponentType, Lower};

use super::{Function, Handle, stateless_handle};
use crate::state::State;

const WRITE_PERMIT: u64 = 1 << 20;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    #[expect(dead_code, reason = "part of the type, but no operation fails")]
    LastOperationFailed(Handle),
    #[component(name = "closed")]
    Closed,
}

type Reply<T> = Result<(Result<T, StreamError>,)>;

pub(super) fn define(function: Function<'_, '_>) -> Option<Result<()>> {
    // No method that both kinds of stream have differs between them.
    let method = function.name.rsplit('.').next()?;
    Some(match method {
        "get-stdin" | "get-stdout" | "get-stderr" => function.is(|_, ()| Ok((stateless_handle(),))),
        "subscribe" => function.is(|_, _: (Handle,)| Ok((stateless_handle(),))),
        "read" | "blocking-read" => function.is(at_end::<(Handle, u64), Vec<u8>>),
        "skip" | "blocking-skip" => function.is(at_end::<(Handle, u64), u64>),
        "splice" | "blocking-splice" => function.is(at_end::<(Handle, Handle, u64), u64>),
        "check-write" => function.is(|_, _: (Handle,)| -> Reply<u64> { Ok((Ok(WRITE_PERMIT),)) }),
        "flush" | "blocking-flush" => function.is(|_, _: (Handle,)| -> Reply<()> { Ok((Ok(()),)) }),
        "write" | "blocking-write-and-flush" => function.is(write),
        "write-zeroes" | "blocking-write-zeroes-and-flush" => {
            function.is(|state, (stream, length): (Handle, u64)| {
                write(state, (stream, vec![0; length.min(WRITE_PERMIT) as usize]))
            })
        }
        _ => return None,
    })
}

fn at_end<Params, T>(_: &mut State, _: Params) -> Reply<T> {
    Ok((Err(StreamError::Closed),))
}

fn write(state: &mut State, (_, bytes): (Handle, Vec<u8>)) -> Reply<()> {
    state.host.charge(bytes.len())?;
    state.log.append(&bytes);
    Ok((Ok(()),))
}
