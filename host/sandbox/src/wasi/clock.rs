use std::collections::BTreeMap;

use wasmtime::Result;
use wasmtime::component::{ComponentType, Lower};

use super::{Function, Handle, STANDARD_OUTPUT};
use crate::state::State;

/// 2000-01-01T00:00:00Z, in seconds since 1970.
const START: u64 = 946_684_800;

/// A reading takes a microsecond, so that a loop that waits for the clock to move ends.
const READING_NANOS: u64 = 1_000;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Virtual time: it moves only when it is read or waited for.
#[derive(Clone, Default)]
pub(crate) struct Clock {
    nanos: u64,
    /// When each timer is due. Any other pollable is always ready.
    timers: BTreeMap<u32, u64>,
    last_timer: u32,
}

impl Clock {
    pub(crate) const START_NANOS: u64 = START * NANOS_PER_SECOND;
    pub(crate) const RESOLUTION: u64 = READING_NANOS;

    /// Sets the clock to a minute after the start, so that a snapshot need not hold it.
    pub(crate) fn finish_loading(&mut self) {
        self.nanos = 60 * NANOS_PER_SECOND;
    }

    /// Moves on to `due`, unless that has passed, and gives the time.
    pub(crate) fn jump_to(&mut self, due: u64) -> u64 {
        self.nanos = self.nanos.max(due);
        self.nanos
    }

    pub(crate) fn read(&mut self) -> u64 {
        self.nanos = self.nanos.saturating_add(READING_NANOS);
        self.nanos
    }

    fn timer(&mut self, due: u64) -> u32 {
        self.last_timer = self.last_timer % (STANDARD_OUTPUT - 1) + 1;
        self.timers.insert(self.last_timer, due);
        self.last_timer
    }

    pub(super) fn cancel(&mut self, handle: u32) {
        self.timers.remove(&handle);
    }

    fn due(&self, pollable: &Handle) -> u64 {
        self.timers.get(&pollable.rep()).copied().unwrap_or(0)
    }

    /// Jumps to when the first of `pollables` is ready, and says which then are.
    fn wait(&mut self, pollables: &[Handle]) -> Vec<u32> {
        let first = pollables.iter().map(|pollable| self.due(pollable)).min();
        self.jump_to(first.unwrap_or(0));
        let ready = (0..).zip(pollables).filter(|(_, pollable)| self.due(pollable) <= self.nanos);
        ready.map(|(index, _)| index).collect()
    }
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

impl Datetime {
    fn new(seconds: u64, nanos: u64) -> Self {
        Self {
            seconds: seconds + nanos / NANOS_PER_SECOND,
            nanoseconds: (nanos % NANOS_PER_SECOND) as u32,
        }
    }
}

pub(super) fn define(interface: &str, function: Function<'_, '_>) -> Option<Result<()>> {
    let wall = interface == "clocks/wall-clock";
    Some(match function.name {
        "now" if wall => function.is(|state, ()| Ok((Datetime::new(START, state.clock.read()),))),
        "resolution" if wall => function.is(|_, ()| Ok((Datetime::new(0, READING_NANOS),))),
        "now" => function.is(|state, ()| Ok((state.clock.read(),))),
        "resolution" => function.is(|_, ()| Ok((READING_NANOS,))),
        "subscribe-instant" => function.is(|state, (due,)| subscribe(state, due)),
        "subscribe-duration" => {
            function.is(|state, (nanos,)| subscribe(state, state.clock.nanos.saturating_add(nanos)))
        }
        "[method]pollable.ready" => function
            .is(|state, (pollable,)| Ok((state.clock.due(&pollable) <= state.clock.read(),))),
        "[method]pollable.block" => function.is(|state, (pollable,)| {
            state.clock.wait(&[pollable]);
            Ok(())
        }),
        "poll" => function.is(poll),
        _ => return None,
    })
}

fn subscribe(state: &mut State, due: u64) -> Result<(Handle,)> {
    let timer = state.clock.timer(due);
    state.handle(timer)
}

fn poll(state: &mut State, (pollables,): (Vec<Handle>,)) -> Result<(Vec<u32>,)> {
    pollables.iter().try_for_each(|_| state.host.charge(0))?;
    Ok((state.clock.wait(&pollables),))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_jumps_to_the_first_timer_and_never_back() {
        let mut clock = Clock::default();
        let timers = [clock.timer(9_000_000), clock.timer(5_000_000)].map(Handle::new_own);
        assert_eq!(clock.wait(&timers), [1]);
        assert_eq!(clock.wait(&[Handle::new_own(super::super::STATELESS)]), [0]);
        assert_eq!(clock.read(), 5_000_000 + READING_NANOS);
    }
}
