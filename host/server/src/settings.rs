//! What a server is started with.

use std::num::NonZeroUsize;

use gradebox::Error;
use gradebox::reward::{ProgramRunner, RewardRecording, Rewarder};

use crate::access::Token;

/// What a server offers, and to whom.
pub struct ServerSettings {
    /// Gives the rewards. Without one, the server only runs code.
    pub rewarder: Option<Rewarder>,
    /// Gets every reward before it is answered.
    pub recording: Option<RewardRecording>,
    /// Runs the programs of `/run_code`. Without one, that route is off.
    pub programs: Option<ProgramRunner>,
    /// The key of a NeMo Gym row that holds its label, in place of the usual ones.
    pub label_key: Option<String>,
    /// The secret that each request must bring. The caller must require one unless it listens on loopback.
    pub token: Option<Token>,
    /// The number of threads for each queue. The sandbox needs [`QUEUES`](crate::QUEUES) times as many jobs.
    pub jobs: NonZeroUsize,
    /// The bounds on what clients can make the server hold.
    pub limits: ServerLimits,
    /// Is told of graders' errors, outages and refused requests, though not of each one.
    pub warn: Box<dyn Fn(&Error) + Send + Sync>,
}

/// The bounds on what clients can make a server hold.
#[derive(Clone, Copy, Debug)]
pub struct ServerLimits {
    /// The size of one request's body, in bytes. All bodies together may take sixteen times this.
    pub body: usize,
    /// How many samples may wait for their first try.
    pub queue: NonZeroUsize,
    /// How many connections are served at once.
    pub connections: NonZeroUsize,
}
