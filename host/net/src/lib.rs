//! All that gradebox says to a network.

pub mod http;
