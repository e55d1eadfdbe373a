//! Accepts connections, within a bound, until a signal tells the server to stop.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Semaphore;

use crate::routes::Routes;
use crate::state::ServerState;

/// How many connections past the bound are told that the server is busy. Further ones wait to be accepted.
const TOLD_BUSY: usize = 128;

/// The open files that are kept for plugins' snapshots, judges and the recording.
const OTHER_FILES: u64 = 400;

/// How long a connection may be idle. It is longer than the 60 s of nginx and of most load
/// balancers, so that they close first.
const IDLE_TIMEOUT: Duration = Duration::from_secs(75);

/// How long a connection past the bound may take to send its request.
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// Returns after a signal, once all requests are answered or a second signal has come.
pub(crate) async fn accept(
    listener: std::net::TcpListener,
    state: &Arc<ServerState>,
    ready: impl FnOnce(),
) -> io::Result<()> {
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut stop =
        async || tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} };
    // The standard library's backlog is too short for a trainer that opens all its connections at once.
    rustix::net::listen(&listener, i32::MAX)?;
    listener.set_nonblocking(true)?;
    let listener = TcpListener::from_std(listener)?;
    let most = room_for_connections(state.limits.connections.get());
    let (open, served) =
        (Arc::new(Semaphore::new(most + TOLD_BUSY)), Arc::new(Semaphore::new(most)));
    let (routes, draining) = (Routes::new(Arc::clone(state)), GracefulShutdown::new());
    ready();
    loop {
        let next = async { (Arc::clone(&open).acquire_owned().await, listener.accept().await) };
        let (opened, accepted) = tokio::select! { next = next => next, () = stop() => break };
        let Ok((stream, _)) = accepted else {
            // The machine may be short of files, and trying again at once would only spin.
            tokio::time::sleep(Duration::from_millis(10)).await;
            continue;
        };
        stream.set_nodelay(true).ok();
        let place = Arc::clone(&served).try_acquire_owned();
        let (routes, is_served) = (routes.clone(), place.is_ok());
        let service = service_fn(move |request| routes.clone().answer(request, is_served));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(if is_served { IDLE_TIMEOUT } else { BUSY_TIMEOUT })
            .keep_alive(is_served)
            .max_buf_size(64 << 10)
            .serve_connection(TokioIo::new(stream), service);
        let (connection, count) = (draining.watch(connection), state.metrics.connections.clone());
        tokio::spawn(async move {
            count.inc();
            connection.await.ok();
            count.dec();
            drop((opened, place));
        });
    }
    drop(listener);
    tokio::select! { () = draining.shutdown() => {}, () = stop() => {} }
    Ok(())
}

/// Raises the limit on open files, and returns how many of the `wanted` connections it allows.
fn room_for_connections(wanted: usize) -> usize {
    let (limit, others) = (getrlimit(Resource::Nofile), OTHER_FILES + TOLD_BUSY as u64);
    let needed = (wanted as u64).saturating_add(others).min(limit.maximum.unwrap_or(u64::MAX));
    if limit.current.is_some_and(|current| current < needed) {
        setrlimit(Resource::Nofile, Rlimit { current: Some(needed), ..limit }).ok();
    }
    let allowed = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    let room = allowed.saturating_sub(others).max(allowed / 4).min(wanted as u64) as usize;
    if room < wanted {
        tracing::info!(room, "the limit on open files allows fewer connections");
    }
    room
}
