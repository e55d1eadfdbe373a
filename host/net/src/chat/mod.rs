//! A blocking client for OpenAI-compatible and Anthropic chat endpoints.

mod anthropic;
mod body;
mod client;
mod dialect;
#[doc(hidden)]
pub mod fuzzing;
mod gate;
mod openai;
mod reply;
mod retry;
mod secret;
#[cfg(test)]
mod tests;
mod types;

pub use client::Client;
pub use types::{Api, Endpoint, Finish, Outage, Reply, Request, Tokens};
