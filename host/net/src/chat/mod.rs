//! A blocking client for OpenAI-compatible and Anthropic chat endpoints.

mod types;

pub use types::{Api, Endpoint, Finish, Outage, Reply, Request, Tokens};

/// Asks one endpoint, from any number of threads.
pub struct Client(Endpoint);

impl Client {
    /// Sends nothing yet.
    pub fn new(endpoint: Endpoint) -> Result<Self, String> {
        Ok(Self(endpoint))
    }

    /// Waits for the model's reply.
    pub fn ask(&self, _request: &Request) -> Result<Reply, Outage> {
        Err(Outage { message: format!("{:?} is not supported yet", self.0.api), requests: 0 })
    }
}
