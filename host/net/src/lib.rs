//! All that gradebox says to a network.

pub mod chat;
pub mod http;
pub mod registry;
