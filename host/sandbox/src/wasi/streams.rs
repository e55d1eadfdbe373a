//! The only streams there are: standard input, output and error.

use wasmtime::Result;
use wasmtime::component::{ComponentType, Lower};

use super::{Function, Handle, STANDARD_OUTPUT, STATELESS, Stream};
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
        "get-stdin" | "get-stderr" => function.is(|state, ()| state.handle(STATELESS)),
        "get-stdout" => function.is(|state, ()| state.handle(STANDARD_OUTPUT)),
        "subscribe" => function.is(|state, _: (Handle,)| state.handle(STATELESS)),
        "read" | "blocking-read" => function.is(read),
        "skip" | "blocking-skip" => function
            .is(|state, params| Ok((read(state, params)?.0.map(|bytes| bytes.len() as u64),))),
        "splice" | "blocking-splice" => function
            .is(|_, _: (Handle, Handle, u64)| -> Reply<u64> { Ok((Err(StreamError::Closed),)) }),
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

fn read(state: &mut State, (_, most): (Handle, u64)) -> Reply<Vec<u8>> {
    let bytes = state.read_input(most)?;
    Ok((if bytes.is_empty() && most > 0 { Err(StreamError::Closed) } else { Ok(bytes) },))
}

fn write(state: &mut State, (stream, bytes): (Handle, Vec<u8>)) -> Reply<()> {
    state.print(
        if stream.rep() == STANDARD_OUTPUT { Stream::Output } else { Stream::Log },
        &bytes,
    )?;
    Ok((Ok(()),))
}
