//! Keeps a fair sample of a stream of production traces.

use std::collections::BTreeMap;

use gradebox_core::Digest;
use gradebox_suite::ProductionTrace;

/// With this many traces, the share of a region is known to within a percentage point.
const SIZE: usize = 10_000;

/// The traces whose positions have the lowest hashes, so that one file always gives one sample.
#[derive(Default)]
pub(crate) struct TraceSample {
    kept: BTreeMap<Digest, (usize, ProductionTrace)>,
    pub(crate) seen: usize,
}

impl TraceSample {
    pub(crate) fn add(&mut self, trace: ProductionTrace) {
        self.kept.insert(Digest::of(self.seen.to_string()), (self.seen, trace));
        self.seen += 1;
        if self.kept.len() > SIZE {
            self.kept.pop_last();
        }
    }

    /// Returns the sample in the order of the stream.
    pub(crate) fn finish(self) -> Vec<ProductionTrace> {
        BTreeMap::from_iter(self.kept.into_values()).into_values().collect()
    }
}
