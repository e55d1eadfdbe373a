//! Tells the server's operator what goes wrong, without a line for each of a million requests.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use gradebox::Error;

/// The least time between two warnings of one kind.
const INTERVAL: Duration = Duration::from_secs(10);

pub(crate) struct Warnings {
    show: Box<dyn Fn(&Error) + Send + Sync>,
    /// For each kind, when it was last shown, and how many have not been shown since.
    recent: Mutex<HashMap<String, (Instant, u64)>>,
}

impl Warnings {
    pub(crate) fn new(show: Box<dyn Fn(&Error) + Send + Sync>) -> Self {
        Self { show, recent: Mutex::default() }
    }

    /// Shows `warning`, unless one of its `kind` has just been shown. There must be few kinds.
    pub(crate) fn warn(&self, kind: &str, warning: impl FnOnce() -> Error) {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((shown, skipped)) = recent.get_mut(kind)
            && shown.elapsed() < INTERVAL
        {
            *skipped += 1;
            return;
        }
        let last = recent.insert(kind.into(), (Instant::now(), 0));
        drop(recent);
        (self.show)(&match last {
            Some((_, skipped @ 1..)) => {
                warning().note(format!("{skipped} more like this since the last one shown"))
            }
            _ => warning(),
        });
    }
}
