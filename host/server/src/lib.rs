//! `gradebox serve`: answers trainers' requests for rewards over HTTP, each in the trainer's own protocol.
//!
//! tokio carries the connections, and plain threads grade. The server keeps nothing from one request
//! to the next, so any number of replicas give the same rewards.

mod access;
mod body;
mod connections;
mod failure;
#[doc(hidden)]
pub mod fuzzing;
mod json;
mod metrics;
mod query;
mod queues;
mod routes;
mod settings;
mod state;
mod turns;
mod warnings;

use std::net::TcpListener;
use std::sync::Arc;

use gradebox::record::Run;
use gradebox::{Error, Result};

pub use self::access::Token;
pub use self::queues::QUEUES;
pub use self::settings::{ServerLimits, ServerSettings};
use self::state::ServerState;

/// Answers requests on `listener` until SIGTERM or SIGINT, and calls `ready` once it does. Returns the
/// recorded run, after answering the requests that are under way.
pub fn serve(
    listener: TcpListener,
    settings: ServerSettings,
    ready: impl FnOnce(),
) -> Result<Option<Run>> {
    let failed = |cause| Error::new(format!("the server cannot start: {cause}")).caused_by(cause);
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(settings.jobs.get().div_ceil(4))
        .max_blocking_threads(2)
        .enable_all()
        .build()
        .map_err(failed)?;
    let state = Arc::new(ServerState::new(settings)?);
    let served = runtime.block_on(connections::accept(listener, &state, ready));
    drop(runtime);
    let run = state.finish_recording();
    served.map_err(failed).and(run)
}
