//! The private parsers, for the fuzz targets.

use crate::{Verdict, program, snapshot};

/// A component's code and the image of its state, unless it is refused.
pub fn split(component: &[u8]) -> Option<[Vec<u8>; 2]> {
    snapshot::split(component).ok()
}

/// The verdict that a WASI program printed, unless it is refused.
pub fn printed_verdict(printed: &str, config: &str) -> Option<Verdict> {
    Verdict::check(program::reply::verdict(printed, config).ok()?, "").ok()
}
