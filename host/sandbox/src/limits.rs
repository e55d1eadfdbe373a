use std::time::Duration;

use bytesize::ByteSize;
use wasmtime::{ResourceLimiter, Result};

use crate::{Failure, FailureKind};

/// What one call may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// About one unit for each WebAssembly instruction. Calls to the host have a second budget of
    /// the same size.
    pub fuel: u64,
    /// Bytes, over all memories and tables.
    pub memory: u64,
    /// The backstop, for work that fuel prices too low.
    pub timeout: Duration,
}

// The pool is sized by these, and on-demand instances are held to them too, so that the way an
// instance was allocated cannot move a verdict.
pub(crate) const MAX_MEMORIES: u32 = 4;
pub(crate) const MAX_TABLES: u32 = 8;
pub(crate) const MAX_CORE_INSTANCES: u32 = 200;
pub(crate) const MAX_TABLE_ELEMENTS: usize = 200_000;

const TABLE_ELEMENT_BYTES: u64 = 8;

/// Ends a call that outgrows its memory limit. A refused `memory.grow` would only return -1, and
/// the guest could carry on to a verdict that depends on the limit.
pub(crate) struct MemoryMeter {
    limit: u64,
    used: u64,
    /// How many memories are made before one that is not counted.
    before_twin: Option<u8>,
}

impl MemoryMeter {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, used: 0, before_twin: None }
    }

    /// For a restored instance, whose memories and tables take `used` bytes already.
    pub(crate) fn resume(&mut self, used: u64) {
        self.used = used;
    }

    /// In a split component, the second memory that is made is the image's twin.
    pub(crate) fn expect_twin(&mut self, is_split: bool) {
        self.before_twin = is_split.then_some(1);
    }

    pub(crate) fn used(&self) -> u64 {
        self.used
    }

    fn grow(&mut self, bytes: u64, within_own_maximum: bool) -> Result<bool> {
        let wanted = self.used.saturating_add(bytes);
        if wanted > self.limit {
            return Err(too_much(format!(
                "the plugin asked for {} of memory, over its limit of {}; raise `limits.memory` if it needs that much",
                ByteSize(wanted),
                ByteSize(self.limit),
            )));
        }
        if within_own_maximum {
            self.used = wanted;
        }
        Ok(within_own_maximum)
    }
}

fn too_much(message: String) -> wasmtime::Error {
    Failure::new(FailureKind::Memory, message).into()
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(&mut self, now: usize, wanted: usize, max: Option<usize>) -> Result<bool> {
        let is_twin = self.before_twin == Some(0);
        self.before_twin = self.before_twin.and_then(|count| count.checked_sub(1));
        if is_twin {
            return Ok(true);
        }
        self.grow(wanted.saturating_sub(now) as u64, max.is_none_or(|max| wanted <= max))
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(Failure::shortage(&error).into())
    }

    fn table_growing(&mut self, now: usize, wanted: usize, max: Option<usize>) -> Result<bool> {
        if wanted > MAX_TABLE_ELEMENTS {
            return Err(too_much(format!(
                "the plugin asked for a table of {wanted} elements, over the limit of {MAX_TABLE_ELEMENTS}"
            )));
        }
        let bytes = wanted.saturating_sub(now) as u64 * TABLE_ELEMENT_BYTES;
        self.grow(bytes, max.is_none_or(|max| wanted <= max))
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> Result<()> {
        Err(too_much(format!("the plugin's table cannot grow: {error}")))
    }

    fn instances(&self) -> usize {
        MAX_CORE_INSTANCES as usize
    }

    fn tables(&self) -> usize {
        MAX_TABLES as usize
    }

    fn memories(&self) -> usize {
        MAX_MEMORIES as usize
    }
}

/// Prices calls to the host, which the engine's fuel does not.
pub(crate) struct HostMeter {
    budget: u64,
    left: u64,
}

/// About what the engine would charge for the time that an empty call takes.
const CALL_PRICE: u64 = 500;

impl HostMeter {
    pub(crate) fn new(budget: u64) -> Self {
        Self { budget, left: budget }
    }

    /// Charges for one call that moves or makes `bytes` bytes.
    pub(crate) fn charge(&mut self, bytes: usize) -> Result<()> {
        let price = CALL_PRICE.saturating_add(bytes as u64);
        self.left =
            self.left.checked_sub(price).ok_or_else(|| Failure::out_of_fuel(self.budget))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memories_and_tables_share_one_limit() {
        let mut meter = MemoryMeter::new(1000);
        assert!(meter.memory_growing(0, 500, None).unwrap());
        assert!(meter.memory_growing(0, 420, None).unwrap());
        assert!(meter.table_growing(0, 10, None).unwrap());
        let error = meter.table_growing(10, 11, None).unwrap_err();
        assert_eq!(error.downcast_ref::<Failure>().unwrap().kind, FailureKind::Memory);
    }

    #[test]
    fn growth_past_a_modules_own_maximum_is_refused_and_not_counted() {
        let mut meter = MemoryMeter::new(1000);
        assert!(!meter.memory_growing(0, 500, Some(100)).unwrap());
        assert_eq!(meter.used(), 0);
    }
}
