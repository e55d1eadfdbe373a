//! What [`Sample::exec`](crate::Sample::exec) gives when the driver does not finish.

use std::fmt;

/// Why a driver did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The kind of reason.
    pub cause: Cause,
    /// The reason, for people.
    pub detail: String,
}

/// What stopped a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It used up its fuel.
    Fuel,
    /// It used up its memory.
    Memory,
    /// It used up its stack.
    Stack,
    /// It asked to exit.
    Exited,
    /// It trapped, or raised an exception that nothing caught.
    Crashed,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.detail)
    }
}

impl std::error::Error for Stop {}
